//! The fast code against a plain reading of each row, on seeded random data.

use rand::RngExt;
use rlcs_engine::data::column::Column;
use rlcs_engine::data::condition::{Condition, bit_of, value_of};
use rlcs_engine::data::cuts;
use rlcs_engine::data::dataset::{Dataset, Examples, Outcome};
use rlcs_engine::data::encoder::{Encoder, Scale, Variable};
use rlcs_engine::evolution::operators;
use rlcs_engine::evolution::settings::Settings;
use rlcs_engine::evolution::subsumption::{as_accurate, subsume};
use rlcs_engine::kernels::bits::{self, Counts};
use rlcs_engine::learn::agents::{Learner, Team};
use rlcs_engine::learn::weighted::{self, Size};
use rlcs_engine::model::population::{Population, Rule};
use rlcs_engine::model::vote::{self, Tally};
use rlcs_engine::runtime::monitor::Monitor;
use rlcs_engine::runtime::random::{self, Random};

/// On both sides of a word, and of a batch.
const SIZES: [usize; 8] = [2, 63, 64, 65, 128, 129, 300, 1030];

struct Case {
    values: Vec<Vec<f64>>,
    /// Each row's bits, read without the engine.
    bits: Vec<Vec<Option<bool>>>,
    data: Dataset,
    random: Random,
}

fn plain_bits(variable: &Variable, x: f64) -> Vec<Option<bool>> {
    let known = |bit: bool| (!x.is_nan()).then_some(bit);
    let mut bits: Vec<_> = match &variable.scale {
        Scale::Cuts(cuts) => cuts.iter().map(|&cut| known(x > cut)).collect(),
        Scale::Levels(levels) => (1..=*levels).map(|level| known(x == level as f64)).collect(),
    };
    bits.extend(variable.missing.then_some(Some(x.is_nan())));
    bits
}

impl Case {
    fn new(rows: usize) -> Self {
        let mut random = random::stream(rows as u64);
        let (mut values, mut variables) = (Vec::new(), Vec::new());
        for index in 0..35 {
            let distinct = [2, 5, 3, 200, 130, 1, 7][index % 7];
            let gaps = if index % 3 == 0 { 0.1 } else { 0.0 };
            let draw = |_| {
                if random.random_bool(gaps) {
                    f64::NAN
                } else {
                    f64::from(random.random_range(1..=distinct))
                }
            };
            let column: Vec<f64> = (0..rows).map(draw).collect();
            let (cuts, missing) = cuts::choose(&Column::Real(&column), 63);
            let scale =
                if index % 2 == 0 { Scale::Levels(distinct as usize) } else { Scale::Cuts(cuts) };
            variables.push(Variable { scale, missing: missing && index != 3 });
            values.push(column);
        }
        let row_bits = |row: usize| {
            variables.iter().zip(&values).flat_map(|(v, x)| plain_bits(v, x[row])).collect()
        };
        let bits = (0..rows).map(row_bits).collect();
        let label =
            |row: usize| if random.random_bool(0.1) { 2 } else { u32::from(values[1][row] > 2.0) };
        let outcome = Outcome::Classes { labels: (0..rows).map(label).collect(), count: 3 };
        let (encoder, monitor) = (Encoder::new(variables).unwrap(), Monitor::default());
        let columns: Vec<Column> = values.iter().map(|x| Column::Real(x)).collect();
        let data = Dataset::new(
            Examples::new(encoder, &columns, outcome, &[], &monitor).unwrap(),
            &monitor,
        )
        .unwrap();
        Self { values, bits, data, random }
    }

    fn matches(&self, condition: &[u32]) -> Vec<usize> {
        let holds = |row: usize, l: u32| self.bits[row][bit_of(l) as usize] == Some(value_of(l));
        (0..self.bits.len()).filter(|&row| condition.iter().all(|&l| holds(row, l))).collect()
    }

    fn counts(&self, rule: &Rule) -> Counts {
        let rows = self.matches(&rule.condition);
        let labels = self.data.outcome.labels();
        let correct = rows.iter().filter(|&&row| labels[row] as usize == rule.action).count();
        Counts { matched: rows.len() as u32, correct: correct as u32 }
    }

    fn state(&mut self) -> Vec<u32> {
        let row = &self.bits[self.random.random_range(0..self.bits.len())];
        (0..)
            .zip(row)
            .filter_map(|(bit, value)| value.map(|value| 2 * bit + u32::from(value)))
            .collect()
    }

    /// A rule from the first `span` literals of some row, so that rules often overlap.
    fn rule(&mut self, span: usize) -> Rule {
        let (state, fixed) = (self.state(), self.random.random_range(0..6));
        let condition = operators::cover(&state[..span.min(state.len())], fixed, &mut self.random);
        let rule = Rule::new(condition, self.random.random_range(0..3), self.random.random(), 0);
        Rule { counts: self.counts(&rule), ..rule }
    }
}

#[test]
fn matching_and_counts_agree() {
    for mut case in SIZES.map(Case::new) {
        for literal in 0..2 * case.data.encoder.width() as u32 {
            let fast: Vec<usize> = bits::ones(case.data.bitmaps.bitmap(literal)).collect();
            assert_eq!(fast, case.matches(&[literal]));
        }
        for _ in 0..100 {
            let rule = case.rule(usize::MAX);
            let rows = case.data.bitmaps.matches(&rule.condition);
            assert_eq!(
                bits::count_within(&rows, &rows, &case.data.classes[rule.action]),
                rule.counts
            );
        }
    }
}

#[test]
fn tightening_and_pruning_keep_the_rows() {
    for mut case in SIZES.map(Case::new) {
        for _ in 0..100 {
            let rule = case.rule(20);
            let rows = case.matches(&rule.condition);
            assert_eq!(case.matches(&case.data.encoder.tighten(&rule.condition)), rows);
            let same = |without: Counts, with: Counts| without.matched == with.matched;
            let (pruned, counts) = case.data.bitmaps.prune(
                &rule.condition,
                &case.data.classes[rule.action],
                &mut Vec::new(),
                same,
            );
            assert_eq!((case.matches(&pruned), counts), (rows.clone(), rule.counts));
            assert!(pruned.iter().all(|&l| case.matches(&pruned.without(l)).len() > rows.len()));
        }
    }
}

#[test]
fn subsumption_keeps_exactly_the_rules_that_no_other_absorbs() {
    for mut case in SIZES.map(Case::new) {
        let mut rules: Vec<Rule> = (0..150).map(|_| case.rule(8)).collect();
        rules.sort_by_key(|rule| (rule.action, rule.condition.clone()));
        rules.dedup_by_key(|rule| (rule.action, rule.condition.clone()));
        let absorbed = |rule: &Rule| {
            rules.iter().any(|other| {
                other != rule
                    && other.action == rule.action
                    && other.condition.iter().all(|literal| rule.condition.contains(literal))
                    && other.counts.accuracy() >= rule.counts.accuracy()
            })
        };
        let name = |rule: &Rule| (rule.action, rule.condition.clone());
        let expected: Vec<(usize, Condition)> =
            rules.iter().filter(|r| !absorbed(r)).map(name).collect();
        let kept = subsume(rules.clone(), as_accurate);
        let mut found: Vec<_> = kept.iter().map(name).collect();
        found.sort();
        assert_eq!(found, expected);
        assert_eq!(kept.iter().map(|rule| rule.numerosity as usize).sum::<usize>(), rules.len());
    }
}

#[test]
fn the_vote_on_new_rows_agrees() {
    for mut case in SIZES.map(Case::new) {
        let rules: Vec<Rule> = (0..60).map(|_| case.rule(usize::MAX)).collect();
        let mut expected = vec![vec![0.5, -1.0, 0.0]; case.bits.len()];
        for rule in &rules {
            case.matches(&rule.condition)
                .iter()
                .for_each(|&row| expected[row][rule.action] += rule.weight);
        }
        let literals: Vec<u32> = rules.iter().flat_map(|rule| rule.condition.to_vec()).collect();
        let population = Population { rules, baseline: vec![0.5, -1.0, 0.0], curve: Vec::new() };
        let columns: Vec<Column> = case.values.iter().map(|x| Column::Real(x)).collect();
        let batches = vote::scan(
            &case.data.encoder,
            &columns,
            expected.len(),
            &literals,
            &Monitor::default(),
            |_, bitmaps| {
                let tally = Tally::of(&population, bitmaps, &Monitor::default()).unwrap();
                (0..tally.rows).map(|row| tally.row(row).collect()).collect::<Vec<Vec<f64>>>()
            },
        );
        assert_eq!(batches.unwrap().concat(), expected);
    }
}

#[test]
fn trained_rules_carry_their_true_counts() {
    let monitor = Monitor::default();
    for mut case in SIZES[1..].iter().map(|&rows| Case::new(rows)) {
        let mut train = |learner| {
            Team::alone(learner, Settings::default())
                .train(&case.data, None, None, &mut case.random, &monitor)
                .unwrap()
        };
        let (ternary, found) = (train(Learner::Accuracy), train(Learner::Weighted));
        let [page, whole] = [Size::Readable, Size::Whole].map(|size| {
            weighted::finish(found.clone(), &case.data, size, &mut case.random, &monitor).unwrap()
        });
        for population in [ternary, page, whole] {
            assert!(vote::merit(&population, &case.data, &monitor).unwrap() > 0.8);
            population.rules.iter().for_each(|rule| assert_eq!(rule.counts, case.counts(rule)));
        }
    }
}

#[test]
fn offspring_match_the_state_they_were_bred_for() {
    let mut case = Case::new(65);
    for _ in 0..200 {
        let (state, donor) = (case.state(), case.rule(usize::MAX).condition);
        let (own, mate) =
            (operators::cover(&state, 5, &mut case.random), operators::transfer(&donor, &state));
        let child = operators::crossover(&own, &mate, &mut case.random);
        assert!(operators::mutate(&child, &state, None, &mut case.random).generalises(&state));
    }
}

#[test]
fn cuts_part_the_values_and_are_short() {
    let mut random = random::stream(1);
    for scale in [1e-9, 1.0, 1e12] {
        let values: Vec<f64> = (0..500).map(|_| (random.random::<f64>() - 0.3) * scale).collect();
        let (cuts, _) = cuts::choose(&Column::Real(&values), 63);
        assert!(cuts.len() > 50);
        for cut in cuts {
            assert!(values.iter().any(|&x| x < cut) && values.iter().any(|&x| x > cut));
            assert_eq!(format!("{cut:.4e}").parse::<f64>(), Ok(cut));
        }
    }
}
