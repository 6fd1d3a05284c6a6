//! Prepares a parsed query: bounds it, refuses SERVICE, chooses look-ups, and makes every join cancellable.

use super::too_complex;
use grounded_models::{ErrorKind, Result};
use oxrdf::{Literal, Variable};
use spargebra::{
    algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression, PropertyPathExpression},
    term::TermPattern,
};

use std::mem;

/// The optimiser cannot be cancelled, and its time grows with the fourth power of this.
const MAX_JOINS: usize = 100;
const MAX_PATTERNS: usize = 512;
const MAX_DEPTH: usize = 400;
const MAX_EXPRESSIONS: usize = 100_000;

#[derive(Default)]
struct Walk {
    patterns: usize,
    joins: usize,
    expressions: usize,
}

pub fn prepare(pattern: &mut GraphPattern) -> Result<()> {
    Walk::default().pattern(pattern, 0).map(drop)
}

fn deeper(depth: usize) -> Result<usize> {
    match depth {
        ..MAX_DEPTH => Ok(depth + 1),
        _ => Err(too_complex(format!("it chains more than {MAX_DEPTH} operators"))),
    }
}

/// Whether to look the right side up for each row of the left. The optimiser has no statistics, and would rather scan
/// a whole predicate than trust that a subquery or a list of values is small. Their rows are made in any case.
fn looks_up(left: &GraphPattern, bound: &[Variable], right: &GraphPattern, more: &[Variable]) -> bool {
    use GraphPattern::{Bgp, Distinct, Project, Slice, Values};
    matches!(left, Project { .. } | Distinct { .. } | Slice { .. } | Values { .. })
        && matches!(right, Bgp { .. })
        && more.iter().any(|variable| bound.contains(variable))
}

impl Walk {
    /// Counts patterns that are joined with each other.
    fn count(&mut self, patterns: usize) -> Result<()> {
        self.patterns += patterns;
        self.joins += patterns.saturating_sub(1);
        match self.patterns <= MAX_PATTERNS && self.joins <= MAX_JOINS {
            true => Ok(()),
            false => Err(too_complex(format!("it has more than {MAX_JOINS} joins or {MAX_PATTERNS} patterns"))),
        }
    }

    /// Gives the variables that are sure to be bound, or some of them.
    fn pattern(&mut self, pattern: &mut GraphPattern, depth: usize) -> Result<Vec<Variable>> {
        let depth = deeper(depth)?;
        let variables = |terms: &mut dyn Iterator<Item = &TermPattern>| {
            let named = |term: &TermPattern| match term {
                TermPattern::Variable(variable) => Some(variable.clone()),
                _ => None,
            };
            terms.filter_map(named).collect::<Vec<_>>()
        };
        use GraphPattern::{Join, Lateral, LeftJoin, Minus};
        self.joins += usize::from(matches!(pattern, Join { .. } | Lateral { .. } | LeftJoin { .. } | Minus { .. }));
        Ok(match pattern {
            GraphPattern::Service { .. } => {
                return Err(ErrorKind::Unsupported.error("SERVICE is not supported: a query reads only its own graph"));
            }
            GraphPattern::Bgp { patterns } => {
                self.count(patterns.len())?;
                variables(&mut patterns.iter().flat_map(|triple| [&triple.subject, &triple.object]))
            }
            GraphPattern::Path { subject, path, object } => {
                self.path(path, depth)?;
                variables(&mut [&*subject, &*object].into_iter())
            }
            GraphPattern::Values { variables, bindings } => {
                self.count(1)?;
                let is_bound = |&(place, _): &(usize, &Variable)| bindings.iter().all(|row| row[place].is_some());
                variables.iter().enumerate().filter(is_bound).map(|(_, variable)| variable.clone()).collect()
            }
            GraphPattern::Lateral { left, right } => [self.joined(left, depth)?, self.joined(right, depth)?].concat(),
            GraphPattern::Join { left, right } => {
                let (bound, more) = (self.joined(left, depth)?, self.joined(right, depth)?);
                if looks_up(left, &bound, right, &more) {
                    *pattern = GraphPattern::Lateral { left: mem::take(left), right: mem::take(right) };
                }
                [bound, more].concat()
            }
            GraphPattern::LeftJoin { left, right, expression } => {
                expression.iter_mut().try_for_each(|expression| self.expression(expression, depth))?;
                let (bound, more) = (self.joined(left, depth)?, self.joined(right, depth)?);
                if expression.is_none() && looks_up(left, &bound, right, &more) {
                    let optional =
                        GraphPattern::LeftJoin { left: Box::default(), right: mem::take(right), expression: None };
                    *pattern = GraphPattern::Lateral { left: mem::take(left), right: Box::new(optional) };
                }
                bound
            }
            GraphPattern::Minus { left, right } => {
                self.joined(right, depth)?;
                self.joined(left, depth)?
            }
            GraphPattern::Union { left, right } => {
                let (mut bound, also) = (self.pattern(left, depth)?, self.pattern(right, depth)?);
                bound.retain(|variable| also.contains(variable));
                bound
            }
            GraphPattern::Filter { inner, expr: expression } | GraphPattern::Extend { inner, expression, .. } => {
                self.expression(expression, depth)?;
                self.pattern(inner, depth)?
            }
            GraphPattern::OrderBy { inner, expression } => {
                for OrderExpression::Asc(key) | OrderExpression::Desc(key) in expression {
                    self.expression(key, depth)?;
                }
                self.pattern(inner, depth)?
            }
            GraphPattern::Group { inner, variables, aggregates } => {
                for (_, aggregate) in aggregates {
                    if let AggregateExpression::FunctionCall { expr, .. } = aggregate {
                        self.expression(expr, depth)?;
                    }
                }
                self.pattern(inner, depth)?.into_iter().filter(|variable| variables.contains(variable)).collect()
            }
            GraphPattern::Project { inner, variables } => {
                self.pattern(inner, depth)?.into_iter().filter(|variable| variables.contains(variable)).collect()
            }
            GraphPattern::Graph { inner, .. }
            | GraphPattern::Distinct { inner }
            | GraphPattern::Reduced { inner }
            | GraphPattern::Slice { inner, .. } => self.pattern(inner, depth)?,
        })
    }

    /// A join pauses whenever it copies a term, so a side that may bind nothing is given a variable that no query can name.
    fn joined(&mut self, side: &mut GraphPattern, depth: usize) -> Result<Vec<Variable>> {
        let mut bound = self.pattern(side, depth)?;
        if bound.is_empty() {
            self.count(1)?;
            let variable = Variable::new_unchecked(format!("-{}", self.patterns));
            bound.push(variable.clone());
            let inner = Box::new(mem::take(side));
            *side = GraphPattern::Extend { inner, variable, expression: Literal::from(0).into() };
        }
        Ok(bound)
    }

    fn path(&mut self, path: &PropertyPathExpression, depth: usize) -> Result<()> {
        use PropertyPathExpression as Path;
        let depth = deeper(depth)?;
        match path {
            Path::NamedNode(_) | Path::NegatedPropertySet(_) => self.count(1),
            Path::Reverse(inner) | Path::ZeroOrMore(inner) | Path::OneOrMore(inner) | Path::ZeroOrOne(inner) => {
                self.path(inner, depth)
            }
            Path::Sequence(one, other) | Path::Alternative(one, other) => {
                self.path(one, depth).and_then(|()| self.path(other, depth))
            }
        }
    }

    fn expression(&mut self, expression: &mut Expression, depth: usize) -> Result<()> {
        use Expression as E;
        let depth = deeper(depth)?;
        self.expressions += 1;
        if self.expressions > MAX_EXPRESSIONS {
            return Err(too_complex(format!("it has more than {MAX_EXPRESSIONS} expressions")));
        }
        let parts: Vec<&mut Expression> = match expression {
            E::NamedNode(_) | E::Literal(_) | E::Variable(_) | E::Bound(_) => Vec::new(),
            E::Exists(pattern) => return self.pattern(pattern, depth).map(drop),
            E::UnaryPlus(a) | E::UnaryMinus(a) | E::Not(a) => vec![a],
            E::Or(a, b)
            | E::And(a, b)
            | E::Equal(a, b)
            | E::SameTerm(a, b)
            | E::Greater(a, b)
            | E::GreaterOrEqual(a, b)
            | E::Less(a, b)
            | E::LessOrEqual(a, b)
            | E::Add(a, b)
            | E::Subtract(a, b)
            | E::Multiply(a, b)
            | E::Divide(a, b) => vec![a, b],
            E::If(a, b, c) => vec![a, b, c],
            E::Coalesce(list) | E::FunctionCall(_, list) => list.iter_mut().collect(),
            E::In(sought, list) => {
                // The evaluator gets a copy of it for each item.
                let before = self.expressions;
                self.expression(sought, depth)?;
                self.expressions += (self.expressions - before) * list.len();
                list.iter_mut().collect()
            }
        };
        parts.into_iter().try_for_each(|part| self.expression(part, depth))
    }
}
