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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::stream;
    use rand::RngExt;

    #[test]
    fn exactly_the_rules_that_no_other_absorbs_are_kept() {
        let random = &mut stream(1);
        // Some literals differ by 64, and so share a bit of the digest.
        let literals = [0, 3, 5, 8, 64, 67, 130];
        let rule = |_| {
            let condition = literals.into_iter().filter(|_| random.random_bool(0.4)).collect();
            Rule::new(condition, random.random_range(0..3), random.random(), 0)
        };
        let key = |rule: &Rule| (rule.action, rule.condition.clone());
        let mut rules: Vec<Rule> = (0..150).map(rule).collect();
        rules.sort_by_key(key);
        rules.dedup_by_key(|rule| key(rule));
        let absorbs = |general: &Rule, specific: &Rule| general.weight > specific.weight;
        let is_absorbed = |own: &&Rule| {
            let within = |other: &Rule| other.condition.iter().all(|l| own.condition.contains(l));
            rules
                .iter()
                .any(|other| other.action == own.action && within(other) && absorbs(other, own))
        };
        let expected: Vec<_> = rules.iter().filter(|own| !is_absorbed(own)).map(key).collect();
        let mut kept = subsume(rules.clone(), absorbs);
        kept.sort_by_key(key);
        assert!(expected.len() < rules.len() / 2);
        assert_eq!(Vec::from_iter(kept.iter().map(key)), expected);
        assert_eq!(kept.iter().map(|rule| rule.numerosity as usize).sum::<usize>(), rules.len());
    }
}
