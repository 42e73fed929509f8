//! Short decimals for bounds, so that a rule reads well and prints exactly.

use super::column::Variable;

/// Days, hours and minutes, in seconds.
const TIME_UNITS: [f64; 3] = [86_400.0, 3_600.0, 60.0];

/// A bound that is at least `low` and below `high`, with as few digits as possible.
/// Only `whole` numbers are cut on `low` itself.
pub fn between(low: f64, high: f64, whole: bool, variable: Variable) -> f64 {
    if !(high - low).is_finite() {
        return if high.is_finite() { high - high.abs().max(1.0) } else { low };
    }
    let middle = low + (high - low) / 2.0;
    // A time is printed as "from the next second on".
    let mut last_seconds = TIME_UNITS.iter().map(|unit| (middle / unit).round() * unit - 1.0);
    if variable == Variable::Time
        && let Some(cut) = last_seconds.find(|cut| (low..high).contains(cut))
    {
        return cut;
    }
    let coarsest = (high - low).log10().ceil() as i32 + 1;
    let fitting = |exponent: i32| {
        let cut = on_grid(middle, exponent);
        let above = cut > low || (whole && exponent == 0 && cut == low);
        (above && cut < high).then_some(cut)
    };
    (coarsest - 4..=coarsest).rev().find_map(fitting).unwrap_or(low)
}

/// The nearest multiple of a power of ten. Halves round down, so that 3 and 4 are cut at 3.
pub fn on_grid(x: f64, exponent: i32) -> f64 {
    let (unit, fine) = (10f64.powi(exponent.abs()), exponent < 0);
    let steps = (if fine { x * unit } else { x / unit } - 0.5).ceil();
    (if fine { steps / unit } else { steps * unit }) + 0.0
}

/// Rounds `x` at the place where `scale` has `digits` significant digits.
pub fn significant(x: f64, digits: i32, scale: f64) -> f64 {
    let exponent = (scale.abs().log10().floor() - f64::from(digits - 1)).clamp(-300.0, 300.0);
    Some(on_grid(x, exponent as i32)).filter(|rounded| rounded.is_finite()).unwrap_or(x)
}

/// `end`, rounded away from `inner` at the first digit of the distance between them.
pub fn beyond(end: f64, inner: f64) -> f64 {
    let (exponent, outwards) = ((end - inner).abs().log10().floor() as i32, (end - inner).signum());
    let rounded = on_grid(end, exponent);
    let short = (rounded - end) * outwards < 0.0;
    let rounded =
        if short { on_grid(rounded + outwards * 10f64.powi(exponent), exponent) } else { rounded };
    if rounded.is_finite() { rounded } else { end }
}

pub fn are_whole(mut values: impl Iterator<Item = f64>) -> bool {
    values.all(|x| x == (x as i64) as f64 || x.is_infinite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_as_short_as_their_gap_allows() {
        assert_eq!(between(0.4871, 0.5213, false, Variable::Number), 0.5);
        assert_eq!(between(3.0, 4.0, true, Variable::Number), 3.0);
        assert_eq!(between(3.0, 4.0, false, Variable::Number), 3.5);
        assert_eq!(between(80_000.0, 90_000.0, true, Variable::Time), 86_399.0);
        assert_eq!(between(7_000.0, 7_500.0, true, Variable::Time), 7_199.0);
        assert_eq!([beyond(0.0007, 0.009), beyond(5.01, 2.3), beyond(6.0, 5.0)], [0.0, 6.0, 6.0]);
        assert_eq!(significant(1234.567, 3, 20.0), 1234.6);
    }
}
