//! The built-in worlds: a grid whose edges wrap, seen as the eight cells around an agent.

use super::task::World;
use crate::data::column::Variable;
use crate::runtime::random::{self, Random};
use crate::{Error, Result};
use rand::RngExt;

/// Clockwise from north, as rows down and columns right.
const AROUND: [(isize, isize); 8] =
    [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)];
/// Left, right, up and down.
const STRAIGHT: [usize; 4] = [6, 2, 0, 4];
const EMPTY: u8 = b'*';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Game {
    /// Eight moves. Food pays 1,000 and ends the episode.
    Maze,
    /// Four moves, without end. Food pays 10 and grows elsewhere; an enemy costs 10, a wall 1.
    Forage,
}

#[derive(Debug, Clone)]
pub struct Grid {
    game: Game,
    columns: usize,
    /// Row by row: `*` is empty, `O` and `Q` obstacles, `F` and `G` food, `E` an enemy.
    pub cells: Vec<u8>,
    pub agents: Vec<usize>,
    /// Two kinds of food and of obstacle need a third bit.
    sensor_bits: u32,
    /// Where the next episode starts looking for a free cell; `None` for a random one.
    pub tour: Option<usize>,
    random: Random,
}

impl Grid {
    pub fn new(
        game: Game,
        columns: usize,
        cells: Vec<u8>,
        agents: Vec<usize>,
        seed: u64,
    ) -> Result<Self> {
        let random = random::stream(seed);
        let sound = columns > 0
            && cells.len().is_multiple_of(columns)
            && cells.iter().all(|cell| b"*OQFGE".contains(cell))
            && cells.iter().filter(|&&cell| cell == EMPTY).count() >= agents.len()
            && !agents.is_empty()
            && agents.iter().all(|&place| place < cells.len());
        let sensor_bits = 2 + u32::from(cells.contains(&b'Q') || cells.contains(&b'G'));
        let grid = Self { game, columns, cells, agents, sensor_bits, tour: None, random };
        sound.then_some(grid).ok_or_else(|| Error::Input("The world's grid is damaged.".into()))
    }

    /// Whether it has states of `width` bits, and that many `agents`.
    pub fn fits(&self, width: usize, agents: usize) -> bool {
        width == AROUND.len() * self.sensor_bits as usize && agents == self.agents.len()
    }

    fn neighbour(&self, place: usize, direction: usize) -> usize {
        let wrap = |at: usize, by: isize, size: usize| (at + size).wrapping_add_signed(by) % size;
        let (down, right) = AROUND[direction];
        wrap(place / self.columns, down, self.cells.len() / self.columns) * self.columns
            + wrap(place % self.columns, right, self.columns)
    }

    /// Foragers are obstacles to one another.
    fn cell(&self, place: usize) -> u8 {
        if self.game == Game::Forage && self.agents.contains(&place) {
            b'O'
        } else {
            self.cells[place]
        }
    }

    fn free_cell(&mut self) -> Option<usize> {
        let size = self.cells.len();
        let guesses: [usize; 16] =
            std::array::from_fn(|_| self.tour.unwrap_or_else(|| self.random.random_range(0..size)));
        let place = guesses
            .into_iter()
            .chain((0..size).map(|i| (guesses[0] + i) % size))
            .find(|&place| self.cell(place) == EMPTY)?;
        self.tour = self.tour.map(|_| (place + 1) % size);
        Some(place)
    }
}

impl World for Grid {
    fn variables(&self) -> Vec<Variable> {
        vec![Variable::Bit; AROUND.len() * self.sensor_bits as usize]
    }

    fn sense(&mut self, agent: usize, state: &mut Vec<f64>) -> Result<()> {
        state.clear();
        for direction in 0..8 {
            let code = match self.cell(self.neighbour(self.agents[agent], direction)) {
                b'O' => 0b010,
                b'Q' => 0b011,
                b'E' => 0b100,
                b'F' => 0b110,
                b'G' => 0b111,
                _ => 0b000,
            };
            state.extend((0..self.sensor_bits).map(|i| f64::from(code >> (2 - i) & 1)));
        }
        Ok(())
    }

    fn act(&mut self, agent: usize, action: usize) -> Result<f64> {
        let direction = if self.game == Game::Maze { action % 8 } else { STRAIGHT[action % 4] };
        let place = self.neighbour(self.agents[agent], direction);
        let cell = self.cell(place);
        if b"*FG".contains(&cell) {
            self.agents[agent] = place;
        }
        Ok(match (self.game, cell) {
            (Game::Maze, b'F' | b'G') => 1000.0,
            (Game::Maze, _) | (_, EMPTY) => 0.0,
            (_, b'F' | b'G') => {
                let plot = self.free_cell().unwrap_or(place);
                self.cells.swap(place, plot);
                10.0
            }
            (_, b'E') => -10.0,
            _ => -1.0,
        })
    }

    fn is_done(&mut self, agent: usize) -> Result<bool> {
        Ok(self.game == Game::Maze && self.cells[self.agents[agent]] != EMPTY)
    }

    fn reset(&mut self, agent: usize) -> Result<()> {
        self.agents[agent] = self.free_cell().unwrap_or(self.agents[agent]);
        Ok(())
    }
}
