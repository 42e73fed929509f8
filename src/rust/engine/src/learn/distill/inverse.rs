//! The inverse of a symmetric matrix that grows and shrinks by one row and column at a time.

#[derive(Debug, Clone, Default)]
pub struct Inverse {
    rows: Vec<Vec<f64>>,
}

/// What a new row adds to the matrix.
pub struct Projection {
    /// The coefficients of its regression on the earlier rows.
    pub coefficients: Vec<f64>,
    /// What those leave of its diagonal: the Schur complement.
    pub rest: f64,
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Inverse {
    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.rows.iter().map(|row| dot(row, vector)).collect()
    }

    pub fn diagonal(&self, index: usize) -> f64 {
        self.rows[index][index]
    }

    /// For a new row with these entries `beside` its `diagonal`, of which at least `least` is its own.
    pub fn project(&self, beside: &[f64], diagonal: f64, least: f64) -> Projection {
        let coefficients = self.times(beside);
        Projection { rest: (diagonal - dot(&coefficients, beside)).max(least), coefficients }
    }

    pub fn push(&mut self, Projection { mut coefficients, rest }: Projection) {
        coefficients.push(-1.0);
        self.rows.iter_mut().for_each(|row| row.push(0.0));
        self.rows.push(vec![0.0; coefficients.len()]);
        self.add_outer(&coefficients, rest.recip());
    }

    /// Returns the regression of the row that goes on those that stay.
    pub fn remove(&mut self, index: usize) -> Vec<f64> {
        let mut own = self.rows.remove(index);
        let pivot = own.remove(index);
        self.rows.iter_mut().for_each(|row| _ = row.remove(index));
        self.add_outer(&own, -pivot.recip());
        own.iter().map(|entry| -entry / pivot).collect()
    }

    fn add_outer(&mut self, vector: &[f64], factor: f64) {
        for (row, own) in self.rows.iter_mut().zip(vector) {
            row.iter_mut().zip(vector).for_each(|(entry, other)| *entry += factor * own * other);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_near;

    #[test]
    fn it_stays_the_inverse_as_rows_come_and_go() {
        let matrix = [[4.0, 1.0, 2.0], [1.0, 3.0, 0.5], [2.0, 0.5, 5.0]];
        let mut inverse = Inverse::default();
        (0..3).for_each(|row| {
            inverse.push(inverse.project(&matrix[row][..row], matrix[row][row], 0.0))
        });
        assert_near(&inverse.times(&matrix[1]), &[0.0, 1.0, 0.0], 1e-12);
        assert_near(&inverse.remove(1), &[0.25, 0.0], 1e-12);
        assert_near(&inverse.times(&[2.0, 5.0]), &[0.0, 1.0], 1e-12);
    }
}
