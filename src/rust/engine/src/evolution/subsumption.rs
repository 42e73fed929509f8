//! A rule absorbs the more specific rules of its action that add nothing to it.

use crate::model::rule::Rule;

/// Folds each rule into a more general one for which `absorbs(general, specific)` holds.
pub fn subsume(mut rules: Vec<Rule>, absorbs: impl Fn(&Rule, &Rule) -> bool) -> Vec<Rule> {
    // A one-word digest rules out nearly every pair.
    let digest = |rule: &Rule| rule.condition.iter().fold(0u64, |d, l| d | 1 << (l % 64));
    rules.sort_by_key(|rule| (rule.action, rule.condition.len()));
    let (mut kept, mut digests): (Vec<Rule>, Vec<u64>) = Default::default();
    for rule in rules {
        let (own, first) = (digest(&rule), kept.partition_point(|k| k.action < rule.action));
        let general = (first..kept.len()).find(|&i| {
            digests[i] & !own == 0
                && kept[i].condition.generalises(&rule.condition)
                && absorbs(&kept[i], &rule)
        });
        match general {
            Some(i) => kept[i].numerosity = kept[i].numerosity.saturating_add(rule.numerosity),
            None => {
                kept.push(rule);
                digests.push(own);
            }
        }
    }
    kept
}
