//! Turns a question's right answers into a lesson.

use crate::{
    Lesson, Method, Models, Planner, Reasoner,
    cues::Form,
    reading::{Reading, Step},
    search::{Bounds, Pass, Search},
};
use grounded_graph::names;
use grounded_models::{ErrorKind, Result};
use itertools::Itertools;

impl Reasoner<'_> {
    /// Finds the reading that gives these answers.
    pub fn lesson(&self, answers: &[String], models: &mut dyn Models) -> Result<Lesson> {
        /// Below this overlap, a reading is another question's.
        const MIN_OVERLAP: f32 = 0.5;
        let (question, wanted) =
            (&self.question, answers.iter().map(|answer| comparable(answer)).unique().collect_vec());
        let usual = Bounds::of(Method::Oracolo(Planner::Ranked));
        let mut best: Option<(f32, Lesson)> = None;
        for bounds in [usual, Bounds { width: 20, margin: 25.0, readings: 1200, hops: 3, ..usual }] {
            let mut search = Search::new(question, &self.vocabulary, &[], bounds);
            search.run(Pass::Likely, models)?;
            if search.candidates.is_empty() || bounds.width > usual.width {
                search.run(Pass::Others, models)?;
            }
            let is_number = wanted.len() == 1 && wanted[0].parse::<f64>().is_ok() && search.cues.form != Form::YesNo;
            for candidate in search
                .candidates
                .iter()
                .filter(|candidate| !candidate.is_empty || search.cues.form != Form::List)
                .take(bounds.width * 10)
            {
                let has_direction = candidate
                    .reading
                    .steps
                    .iter()
                    .any(|step| matches!(step, Step::Top { .. } | Step::Exceed { .. } | Step::Compare { .. }));
                let form = search.form(candidate);
                let variants = [
                    (false, form, true),
                    (true, form, has_direction),
                    (false, Form::Count, is_number),
                    (false, Form::Sum, is_number),
                ];
                for (is_reversed, form, _) in variants.into_iter().filter(|variant| variant.2) {
                    let reading = Reading { is_reversed, ..candidate.reading.clone() };
                    let found = self
                        .run(reading.clone(), form)?
                        .values
                        .iter()
                        .map(|value| comparable(value))
                        .unique()
                        .collect_vec();
                    let overlap = 2.0 * found.iter().filter(|value| wanted.contains(value)).count() as f32
                        / (found.len() + wanted.len()) as f32;
                    if overlap >= MIN_OVERLAP && best.as_ref().is_none_or(|(most, _)| overlap > *most) {
                        let prefix = |steps: usize| {
                            search.wording(&Reading { steps: reading.steps[..steps].into(), ..reading.clone() }, false)
                        };
                        let lesson = Lesson {
                            template: candidate.template.clone(),
                            wordings: (0..=reading.steps.len()).map(prefix).collect(),
                            form,
                            is_reversed,
                        };
                        if overlap == 1.0 {
                            return Ok(lesson);
                        }
                        best = Some((overlap, lesson));
                    }
                }
            }
            if let Some((_, lesson)) = best {
                return Ok(lesson);
            }
        }
        Err(ErrorKind::InvalidInput.error("no reading of the question gives these answers from the graph").with_hint(
            "Give each answer as the graph labels it. If the graph lacks the fact, add it to grounded.triples.",
        ))
    }
}

/// An answer without the differences that a person would not mind.
fn comparable(answer: &str) -> String {
    match (answer.trim().parse::<f64>(), names::words(answer).join(" ")) {
        (Ok(number), _) if number.is_finite() => number.to_string(),
        (_, words) if words == "yes" => "true".into(),
        (_, words) if words == "no" => "false".into(),
        (_, words) => words,
    }
}
