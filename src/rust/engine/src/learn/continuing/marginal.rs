//! One variable's distribution in the earlier rows, as far as the model shows it.

use super::earlier::Earlier;
use crate::data::column::Variable;
use crate::model::term::{Term, Test};
use crate::runtime::random::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

pub struct Marginal<'a> {
    gaps: f64,
    /// For a factor.
    levels: &'a [u32],
    /// For any other variable: values, each with the share of the rows at or below it.
    knots: Vec<(f64, f64)>,
    whole: bool,
}

impl<'a> Marginal<'a> {
    /// `terms` are the model's on this variable, and `values` some of the new rows'.
    pub fn new(
        earlier: &'a Earlier,
        variable: usize,
        kind: Variable,
        terms: &[&Term],
        values: &[f64],
    ) -> Self {
        let mut own = Self { gaps: 1.0, levels: &[], knots: Vec::new(), whole: false };
        let Some(summary) = earlier.summaries[variable] else { return own };
        let told = terms.iter().find_map(|term| match term.test {
            Test::Missing => Some(term.share),
            Test::Present => Some(1.0 - term.share),
            _ => None,
        });
        let seen = values.iter().filter(|x| x.is_nan()).count() as f64 / (values.len() + 1) as f64;
        own.gaps = if summary.missing { told.unwrap_or(seen) } else { 0.0 };
        if matches!(kind, Variable::Levels(_)) {
            own.levels = &earlier.levels[variable];
            return own;
        }
        let present = (1.0 - own.gaps).max(f64::EPSILON);
        own.knots.extend(terms.iter().filter_map(|term| match term.test {
            Test::Above(bound) => Some((bound, 1.0 - term.share / present)),
            Test::AtMost(bound) => Some((bound, term.share / present)),
            _ => None,
        }));
        let finite = values.iter().copied().filter(|x| x.is_finite());
        // A model of format 1 has no ranges.
        let spanned = finite.clone().chain(own.knots.iter().map(|knot| knot.0)).map(|x| (x, x));
        let range = summary.range.or(spanned.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))));
        let Some((low, high)) = range else { return own };
        own.whole = finite.chain([low, high]).chain(summary.typical).all(|x| x.fract() == 0.0);
        if own.whole {
            own.knots.iter_mut().for_each(|knot| knot.0 = knot.0.floor());
        }
        if own.knots.iter().all(|knot| Some(knot.0) != summary.typical)
            && !(own.whole && summary.typical == Some(high))
        {
            own.knots.extend(summary.typical.map(|median| (median, 0.5)));
        }
        own.knots.extend([(low - f64::from(own.whole), 0.0), (high, 1.0)]);
        own.knots.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut reached = 0.0;
        for knot in &mut own.knots {
            reached = knot.1.clamp(reached, 1.0);
            knot.1 = reached;
        }
        own
    }

    /// A value that passes all the `tests`, if there is one.
    pub fn draw<'t>(&self, tests: impl Iterator<Item = &'t Test>, random: &mut Random) -> f64 {
        let (mut low, mut high, mut gaps, mut levels) = (0.0f64, 1.0f64, self.gaps, self.levels);
        for test in tests {
            match test {
                &Test::Above(bound) => low = low.max(self.share_up_to(bound)),
                &Test::AtMost(bound) => high = high.min(self.share_up_to(bound)),
                Test::In(own) => levels = own,
                Test::Missing => return f64::NAN,
                Test::Present => {}
            }
            gaps = 0.0;
        }
        if random.random::<f64>() < gaps {
            return f64::NAN;
        }
        if self.knots.is_empty() {
            return levels.choose(random).map_or(f64::NAN, |&level| level.into());
        }
        let share = low + (high - low) * random.random::<f64>();
        let x = interpolate(&self.knots, share, |&(x, share)| (share, x));
        if self.whole { x.ceil() } else { x }
    }

    fn share_up_to(&self, bound: f64) -> f64 {
        interpolate(&self.knots, if self.whole { bound.floor() } else { bound }, |&knot| knot)
    }
}

/// The line through the rising `knots`, each seen as a `point`, at `x`.
fn interpolate(knots: &[(f64, f64)], x: f64, point: impl Fn(&(f64, f64)) -> (f64, f64)) -> f64 {
    let next = knots.partition_point(|knot| point(knot).0 <= x);
    match (next.checked_sub(1).map(|last| point(&knots[last])), knots.get(next).map(&point)) {
        (Some(a), Some(b)) => a.1 + (b.1 - a.1) * ((x - a.0) / (b.0 - a.0)),
        (a, b) => a.or(b).map_or(0.0, |end| end.1),
    }
}
