//! The tuning numbers of policies.

use crate::evolution::michigan::CycleParams;

parameters! {
    pub struct PolicyTuning {
        /// The Michigan cycle that breeds the rules.
        cycle: CycleParams = CycleParams::default(),
        /// Each round of planning comes after this many times the steps of the last.
        round_growth: f64 = 1.5,
        /// What novelty is worth one step earlier. Near 1, so that exploration travels far for it.
        novelty_discount: f64 = 0.98,
        /// The chance that an exploring move starts a run of one random action, which breaks loops.
        random_runs: f64 = 0.02,
        /// The most rows that a cycle learns from. More cost time, and give the same rules.
        cycle_rows: usize = 8192,
        /// The most rows times literals that the GA reads for the payoff rules of one round.
        payoff_work: f64 = 1e8,
        /// The further breedings of payoff rules in a round, where no state comes again.
        breedings: f64 = 3.0,
        /// The GA events that look for each rule of a decision list.
        list_events: usize = 40,
        /// A rule of the list must gain this many standard errors of the return, or it fits noise.
        rule_cost: f64 = 0.25,
        /// The most transitions that the model trees are fitted to.
        dynamics_rows: usize = 20_000,
        /// The simulated steps of one round of policy search.
        search_steps: usize = 1_500_000,
        /// The simulated episodes that judge a change to the list. Fewer let it fit their starts.
        search_episodes: usize = 32,
        /// The states whose advantages propose new rules.
        advantage_states: usize = 256,
        /// An action is held this long to measure its advantage, as one short step changes little.
        hold: usize = 3,
        /// The share of the return that a rule, or a condition, must gain in policy search.
        size_cost: f64 = 0.002,
        /// The standard errors by which trials must favour a policy over an inherited or plainer
        /// one.
        trial_margin: f64 = 2.0,
    }
}
