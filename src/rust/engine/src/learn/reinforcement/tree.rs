//! A model tree (Quinlan 1992) that also keeps each leaf's residuals, so that it can be drawn from.

use crate::runtime::random::Random;
use rand::RngExt;

/// Thresholds tried on each feature of a node. Deeper nodes make them finer.
const BINS: usize = 32;
/// A split must gain this many times the variance of the residuals, or it fits noise.
const LEAST_GAIN: f64 = 12.0;
/// Residuals below this share of the outcome's variance are left alone.
const PRECISION: f64 = 1e-6;
/// The ridge that keeps a node's slopes near its parent's where features move together.
const RIDGE: f64 = 1e-4;
const DEEPEST: usize = 40;

enum Node {
    Split {
        feature: usize,
        threshold: f64,
        above: usize,
    },
    /// The slopes are empty in a tree of constants, whose residuals are the outcomes themselves.
    Leaf {
        slopes: Vec<f64>,
        mean: f64,
        residuals: Vec<f64>,
    },
}

/// The nodes in pre-order.
pub struct Tree(Vec<Node>);

/// Finite features and an outcome.
pub type Row<'a> = (&'a [f64], f64);

#[inline]
fn dot(slopes: &[f64], x: &[f64]) -> f64 {
    slopes.iter().zip(x).map(|(slope, x)| slope * x).sum()
}

impl Tree {
    /// `rows` is not empty.
    pub fn fit(mut rows: Vec<Row>, linear: bool) -> Self {
        let slopes = vec![0.0; if linear { rows[0].0.len() } else { 0 }];
        let floor = PRECISION * centred(rows.iter().map(|row| row.1).collect()).1;
        let (mut tree, count) = (Self(Vec::new()), rows.len() as f64);
        tree.grow(&mut rows, slopes, floor / count, 0);
        tree
    }

    fn grow(&mut self, rows: &mut [Row], mut slopes: Vec<f64>, floor: f64, depth: usize) {
        let residuals = |slopes: &[f64]| rows.iter().map(|(x, y)| y - dot(slopes, x)).collect();
        if !slopes.is_empty() && rows.len() > slopes.len() + 1 {
            let change = least_squares(rows, &centred(residuals(&slopes)).0);
            slopes.iter_mut().zip(change).for_each(|(slope, change)| *slope += change);
        }
        let residuals: Vec<f64> = residuals(&slopes);
        let ((errors, scatter), count) = (centred(residuals.clone()), rows.len() as f64);
        let mean = residuals.iter().sum::<f64>() / count;
        // Slopes need rows, and their residuals would otherwise be peeled off from the ends.
        let least = if slopes.is_empty() { 1 } else { (2 * slopes.len() + 2).max(rows.len() / 5) };
        let imprecise = scatter > floor * count && residuals.iter().any(|&r| r != residuals[0]);
        let split = (imprecise && depth < DEEPEST).then(|| best_split(rows, &errors, least));
        let needed = scatter * (LEAST_GAIN / count).min(0.25);
        let Some((_, feature, threshold)) = split.flatten().filter(|split| split.0 > needed) else {
            self.0.push(Node::Leaf { slopes, mean, residuals });
            return;
        };
        let mut below = 0;
        for i in 0..rows.len() {
            if rows[i].0[feature] <= threshold {
                rows.swap(below, i);
                below += 1;
            }
        }
        if below == 0 || below == rows.len() {
            self.0.push(Node::Leaf { slopes, mean, residuals });
            return;
        }
        let place = self.0.len();
        self.0.push(Node::Split { feature, threshold, above: 0 });
        let (low, high) = rows.split_at_mut(below);
        self.grow(low, slopes.clone(), floor, depth + 1);
        self.0[place] = Node::Split { feature, threshold, above: self.0.len() };
        self.grow(high, slopes, floor, depth + 1);
    }

    /// An outcome for `x`: its leaf's linear part, plus one of the leaf's residuals or, without
    /// `random`, their mean.
    #[inline]
    pub fn draw(&self, x: &[f64], random: Option<&mut Random>) -> f64 {
        let mut place = 0;
        loop {
            match &self.0[place] {
                &Node::Split { feature, threshold, above } => {
                    place = if x[feature] > threshold { above } else { place + 1 };
                }
                Node::Leaf { slopes, mean, residuals } => {
                    let Some(random) = random else { return dot(slopes, x) + mean };
                    let drawn = (u64::from(random.random::<u32>()) * residuals.len() as u64) >> 32;
                    return dot(slopes, x) + residuals[drawn as usize];
                }
            }
        }
    }
}

/// The values less their mean, and their sum of squares.
fn centred(mut values: Vec<f64>) -> (Vec<f64>, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    let scatter = dot(&values, &values);
    (values, scatter)
}

/// The gain, feature and threshold that best part the centred `errors`.
fn best_split(rows: &[Row], errors: &[f64], least: usize) -> Option<(f64, usize, f64)> {
    let mut best = None;
    for feature in 0..rows[0].0.len() {
        let values = rows.iter().map(|row| row.0[feature]);
        let (low, high) =
            values.clone().fold((f64::MAX, f64::MIN), |r, x| (r.0.min(x), r.1.max(x)));
        let (mut bins, scale) = ([(0usize, 0.0); BINS], BINS as f64 / (high - low));
        for (x, error) in values.zip(errors) {
            let bin = &mut bins[(((x - low) * scale) as usize).min(BINS - 1)];
            *bin = (bin.0 + 1, bin.1 + error);
        }
        let (mut count, mut sum) = (0, 0.0);
        for (i, bin) in bins.into_iter().enumerate() {
            (count, sum) = (count + bin.0, sum + bin.1);
            let rest = rows.len() - count;
            let gain = sum * sum * rows.len() as f64 / (count as f64 * rest as f64);
            if count.min(rest) >= least && best.is_none_or(|(top, _, _)| gain > top) {
                best = Some((gain, feature, low + (i + 1) as f64 / scale));
            }
        }
    }
    best
}

/// The ridge regression of the centred `errors` on the features, by Gaussian elimination.
fn least_squares(rows: &[Row], errors: &[f64]) -> Vec<f64> {
    let (width, count) = (rows[0].0.len(), rows.len() as f64);
    let mean = |j: usize| rows.iter().map(|row| row.0[j]).sum::<f64>() / count;
    let means: Vec<f64> = (0..width).map(mean).collect();
    let (mut system, mut x) = (vec![vec![0.0; width + 1]; width], vec![0.0; width + 1]);
    for (row, &error) in rows.iter().zip(errors) {
        x.iter_mut().zip(row.0.iter().zip(&means)).for_each(|(x, (own, mean))| *x = own - mean);
        x[width] = error;
        for (equation, &factor) in system.iter_mut().zip(&x) {
            equation.iter_mut().zip(&x).for_each(|(sum, x)| *sum += factor * x);
        }
    }
    for (j, equation) in system.iter_mut().enumerate() {
        // The second part drowns the rounding errors of a constant feature.
        equation[j] += RIDGE * equation[j] + 1e-16 * count * means[j].powi(2) + f64::MIN_POSITIVE;
    }
    for j in 0..width {
        let pivot: Vec<f64> = system[j].iter().map(|value| value / system[j][j]).collect();
        for equation in &mut system {
            let factor = equation[j];
            equation.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        system[j] = pivot;
    }
    system
        .iter()
        .map(|equation| equation[width])
        .map(|x| if x.is_finite() { x } else { 0.0 })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::stream;

    fn fitted(truth: impl Fn(&[f64]) -> f64, linear: bool) -> Tree {
        let mut random = stream(1);
        let points: Vec<[f64; 3]> =
            (0..3000).map(|_| [random.random(), random.random(), 7.0]).collect();
        Tree::fit(points.iter().map(|x| (&x[..], truth(x))).collect(), linear)
    }

    #[test]
    fn slopes_follow_a_curve() {
        let truth = |x: &[f64]| (3.0 * x[0]).cos() + 2.0 * x[1];
        let tree = fitted(truth, true);
        for x in (1..20).map(|i| [f64::from(i) / 20.0, 0.3, 7.0]) {
            assert!((tree.draw(&x, None) - truth(&x)).abs() < 0.01);
        }
    }

    #[test]
    fn constants_find_a_rare_corner_exactly() {
        let tree = fitted(|x| f64::from(x[0] > 0.9 && x[1] < 0.2), false);
        let draw = |x, y| tree.draw(&[x, y, 7.0], Some(&mut stream(1)));
        assert_eq!([draw(0.92, 0.18), draw(0.88, 0.18), draw(0.92, 0.22)], [1.0, 0.0, 0.0]);
    }

    #[test]
    fn noise_is_drawn_as_it_was_seen() {
        let (tree, mut random) =
            (fitted(|x| f64::from((x[0] * 1e9).fract() < 0.25), false), stream(2));
        let draw = |_| tree.draw(&[random.random(), 0.5, 7.0], Some(&mut random));
        assert!(((0..4000).map(draw).sum::<f64>() / 4000.0 - 0.25).abs() < 0.05);
    }
}
