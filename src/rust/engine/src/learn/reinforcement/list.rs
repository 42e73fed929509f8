//! A decision list (Rivest 1987): the first rule that matches a state gives the action.

use crate::data::condition::Condition;
use crate::data::encoder::Encoder;
use crate::model::population::Population;
use crate::model::rule::Rule;
use crate::model::stored::Model;
use crate::model::term::Term;

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub terms: Vec<Term>,
    /// The action, and what was measured of the rule. Its condition is not used.
    pub rule: Rule,
    /// Whether it shares its place with the rule before. Of such rules, one that matches is drawn.
    pub tied: bool,
}

impl Decision {
    pub fn new(terms: Vec<Term>, action: usize) -> Self {
        Self { terms, rule: Rule::evolved(Condition::default(), action, 0), tied: false }
    }

    pub fn of_literals(condition: &Condition, action: usize, encoder: &Encoder) -> Self {
        let rules = vec![Rule::evolved(encoder.tighten(condition), action, 0)];
        Self::new(Model::new(Population { rules, ..Default::default() }, encoder).terms, action)
    }

    #[inline]
    pub fn matches(&self, state: &[f64]) -> bool {
        self.terms.iter().all(|term| term.test.holds(state[term.variable]))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct DecisionList(pub Vec<Decision>);

impl DecisionList {
    pub fn always(action: usize) -> Self {
        Self(vec![Decision::new(Vec::new(), action)])
    }

    /// The rules of `model` that have a priority, in its order.
    pub fn of_model(model: &Model) -> Self {
        let listed = model.population.rules.iter().filter(|rule| rule.priority > 0);
        let own = |rule: &Rule| Decision {
            terms: model.terms_of(rule).cloned().collect(),
            rule: rule.clone(),
            tied: false,
        };
        let mut list: Vec<_> = listed.map(own).collect();
        list.sort_by_key(|decision| decision.rule.priority);
        (1..list.len())
            .for_each(|i| list[i].tied = list[i].rule.priority == list[i - 1].rule.priority);
        Self(list)
    }

    pub fn to_model(&self, actions: usize) -> Model {
        let mut model = Model::default();
        model.population.baseline = vec![0.0; actions];
        let mut priority = 0;
        for decision in &self.0 {
            priority += u32::from(!decision.tied || priority == 0);
            let first = model.terms.len() as u32;
            model.terms.extend_from_slice(&decision.terms);
            let condition = (first..model.terms.len() as u32).collect();
            model.population.rules.push(Rule { condition, priority, ..decision.rule.clone() });
        }
        model.normalise();
        model
    }

    pub fn draws(&self) -> bool {
        self.0.iter().any(|decision| decision.tied)
    }

    /// The places of the rules that may decide `state`: the first match, and those tied with it.
    pub fn deciders(&self, state: &[f64]) -> impl Iterator<Item = usize> + Clone {
        let first = self.0.iter().position(|decision| decision.matches(state));
        let later = (first.map_or(self.0.len(), |first| first + 1)..self.0.len())
            .take_while(|&i| self.0[i].tied);
        first.into_iter().chain(later.filter(|&i| self.0[i].matches(state)))
    }

    /// The action of the first rule that matches.
    #[inline]
    pub fn action(&self, state: &[f64]) -> Option<usize> {
        self.0.iter().find(|decision| decision.matches(state)).map(|own| own.rule.action)
    }

    /// Its rules and their conditions, counted together.
    pub fn size(&self) -> usize {
        self.0.iter().map(|decision| 1 + decision.terms.len()).sum()
    }
}
