//! The steps that a reading can take next, from the relations that its nodes have and the cues in the question.

use super::{Candidate, MAX_RESTRICTIONS, Pass, Search, prune::bm25};
use crate::{
    cues::Form,
    english,
    explore::{MAX_EXAMPLES, Members, Relation},
    link::{Match, Mention, STRONG},
    quantities::{self, Test},
    question::{MASKS, Span, overlap},
    reading::{Edge, Hop, Measure, Reading, Start, Step},
    vocabulary::Kind,
};
use grounded_graph::Id;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::{cell::OnceCell, rc::Rc};

/// Of each sort of step. Where there are more, those that share words with the question are kept.
const MAX_HOPS: usize = 50;
const MAX_CLASSES: usize = 16;
const MAX_SHORT_PATHS: usize = 30;
const MAX_LONG_PATHS: usize = 6;

/// A reading that is being extended.
struct Growing<'a> {
    reading: &'a Reading,
    members: &'a Rc<Members>,
    relations: Vec<Relation>,
    /// Paths of two hops, each with whether the first leads to many.
    long_paths: OnceCell<Vec<(Hop, Relation, bool)>>,
}

impl Search<'_> {
    pub(super) fn first_steps(&self, pass: Pass) -> Vec<Candidate> {
        let vocabulary = self.vocabulary;
        let strongest = self.mentions.iter().map(|mention| mention.strength).fold(0.0, f32::max);
        let is_likely = |mention: &Mention| mention.strength >= strongest.min(STRONG) - 0.3;
        let mut found = Vec::new();
        for mention in self
            .mentions
            .iter()
            .filter(|mention| pass == Pass::Others || is_likely(mention))
            .take(self.bounds.width.max(2) + usize::from(pass == Pass::Others) * 4)
        {
            let reading = Reading::new(Start::Named(mention.clone(), vocabulary.kind(&mention.nodes)));
            let members = Rc::new(Members { nodes: mention.nodes.clone(), is_all: true });
            found.extend(self.next_steps(&reading, &members, &mention.nodes[..mention.nodes.len().min(MAX_EXAMPLES)]));
        }
        let needs_no_name = strongest < STRONG
            || !self.cues.negations.is_empty()
            || self.mentions.iter().any(|mention| self.exceeded(mention).is_some());
        if needs_no_name || pass == Pass::Others {
            let class = |&class| self.candidate(Reading::new(Start::Class(class)), Rc::default());
            found.extend(self.most_relevant(vocabulary.classes.iter().map(class).collect(), MAX_CLASSES));
            if vocabulary.classes.is_empty() || needs_no_name && pass == Pass::Others {
                found.extend(self.next_steps(&Reading::new(Start::All), &Rc::default(), &[]));
            }
        }
        found
    }

    fn instances(&self, class: Id) -> Members {
        let vocabulary = self.vocabulary;
        let classes = Members { nodes: vocabulary.related(class, false), is_all: true };
        let all = vocabulary.follow(&classes, Edge { predicate: vocabulary.is_a, forward: false });
        // The first members are the examples, so they are taken from every subclass.
        Members {
            nodes: vocabulary.instances(class, MAX_EXAMPLES).into_iter().chain(all.nodes).unique().collect(),
            ..all
        }
    }

    /// The nodes from which a path leads to a mention.
    fn linked(&self, path: &[Hop], to: &Mention) -> Members {
        let start = Members { nodes: to.nodes.clone(), is_all: true };
        path.iter().rev().fold(start, |nodes, hop| self.vocabulary.follow(&nodes, hop.edge.reversed()))
    }

    /// The candidate's nodes, or more: a comparison and a superlative are left to the query.
    pub(super) fn members(&self, Candidate { reading, before, .. }: &Candidate) -> Members {
        let vocabulary = self.vocabulary;
        match (reading.steps.last(), &reading.start) {
            (Some(Step::Hop { hop, .. }), Start::All) if reading.steps.len() == 1 => {
                Members::of(vocabulary.all_ends(hop.edge), true)
            }
            (Some(step), Start::All) if reading.steps.len() == 1 => {
                Members::of(vocabulary.all_ends(step.path()[0].edge.reversed()), true)
            }
            (None, &Start::Class(class)) => self.instances(class),
            (Some(&Step::Hop { hop, avoids_start, .. }), _) => {
                let start = reading.named().filter(|_| avoids_start);
                vocabulary
                    .follow(before, hop.edge)
                    .filtered(|node| start.is_none_or(|start| !start.nodes.contains(&node)))
            }
            (Some(&Step::Is { class, negated }), _) => {
                before.filtered(|node| vocabulary.classes_of(node).contains(&class) != negated)
            }
            (Some(&Step::Has { hop, negated: false }), _) => {
                before.filtered(|node| vocabulary.has_edge(node, hop.edge))
            }
            (Some(Step::Link { path, to, negated: false, .. }), _) => {
                let linked = self.linked(path, to);
                let nodes = FxHashSet::from_iter(linked.nodes);
                before.filtered(|node| !linked.is_all || nodes.contains(&node))
            }
            _ => Members::clone(before),
        }
    }

    /// `frontier` are the members whose relations are listed.
    pub(super) fn next_steps(&self, reading: &Reading, members: &Rc<Members>, frontier: &[Id]) -> Vec<Candidate> {
        let vocabulary = self.vocabulary;
        let is_anything = matches!(reading.start, Start::All) && reading.steps.is_empty();
        let relations = if is_anything {
            let edges = vocabulary
                .predicates
                .iter()
                .flat_map(|&predicate| [true, false].map(|forward| Edge { predicate, forward }));
            let is_named = |edge: &Edge| self.is_in_question(edge.predicate);
            let relations = edges
                .sorted_by_key(|edge| !is_named(edge))
                .take(2 * MAX_HOPS)
                .map(|edge| vocabulary.any_relation(edge));
            let is_from_number = |relation: &Relation| {
                !relation.hop.edge.forward
                    && vocabulary.any_relation(relation.hop.edge.reversed()).hop.kind.is_ordered()
            };
            relations.filter(|relation| !is_from_number(relation)).collect()
        } else {
            let last = reading.hops().next_back().map(|hop| hop.edge);
            let mut relations =
                vocabulary.relations(&[frontier, &vocabulary.kin(frontier, reading.kind(), last)].concat());
            if reading.steps.is_empty()
                && self.question.has(&["type", "kind", "class", "sort"])
                && matches!(reading.kind(), Kind::Class(class) if !self.names_class(class))
            {
                let hop = Hop { edge: Edge { predicate: vocabulary.is_a, forward: true }, kind: Kind::Unknown };
                relations.push(Relation { hop, ends: Vec::new(), is_many: false });
            }
            relations
        };
        let growing = Growing { reading, members, relations, long_paths: OnceCell::new() };
        let mut sorts: Vec<Vec<Step>> = Vec::new();
        let can_narrow = members.is_several() || members.nodes.is_empty() || self.cues.form == Form::YesNo;
        if can_narrow && reading.steps.iter().filter(|step| !step.is_hop()).count() < MAX_RESTRICTIONS {
            sorts.extend([
                self.links(&growing),
                self.comparisons(&growing),
                self.extremes(&growing),
                self.attributes(&growing),
            ]);
        }
        let extend = |steps: Vec<Step>| {
            let steps = steps.into_iter().filter(|step| {
                step.path().len() <= self.bounds.hops && !(is_anything && (step.is_negated() || step.path().is_empty()))
            });
            steps.map(|step| self.candidate(reading.then(step), members.clone())).collect_vec()
        };
        let mut found = Vec::new();
        for steps in sorts {
            let (long, short) = steps.into_iter().partition(|step| step.path().len() > 1);
            found.extend(self.most_relevant(extend(short), MAX_SHORT_PATHS));
            found.extend(self.most_relevant(extend(long), MAX_LONG_PATHS));
        }
        if reading.hops().count() < self.bounds.hops {
            found.extend(self.most_relevant(extend(self.hops(&growing)), MAX_HOPS));
        }
        found
    }

    fn most_relevant(&self, candidates: Vec<Candidate>, count: usize) -> Vec<Candidate> {
        if candidates.len() <= count {
            return candidates;
        }
        let scores = bm25(&candidates.iter().map(|each| (each.template.clone(), each.wording.clone())).collect_vec());
        let is_taught = |candidate: &Candidate| {
            self.lessons.iter().any(|lesson| lesson.wordings.contains(&self.wording(&candidate.reading, false)))
        };
        let scored = candidates
            .into_iter()
            .zip(scores)
            .map(|(candidate, score)| (score + f32::from(is_taught(&candidate)) * 100.0, candidate));
        scored.sorted_by(|one, other| other.0.total_cmp(&one.0)).take(count).map(|(_, candidate)| candidate).collect()
    }

    /// "Who works in Ada's team" does not mean Ada, but "how many" and "the oldest" include her.
    pub(super) fn leaves_out_start(&self) -> bool {
        self.cues.form == Form::List && self.cues.superlatives.iter().all(|cue| cue.is_weak)
            || self.question.has(&["other", "others", "else", "same", "share", "besides", "co"])
    }

    fn hops(&self, Growing { reading, members, relations, .. }: &Growing) -> Vec<Step> {
        let start = reading.named().filter(|_| self.leaves_out_start() && !reading.steps.is_empty());
        let step = |relation: &Relation| {
            let edge = relation.hop.edge;
            let goes_back = reading.hops().next_back().is_some_and(|last| last.edge == edge.reversed());
            let avoids_start = start.filter(|_| goes_back).is_some_and(|start| {
                let returns = start.nodes.iter().take(4).any(|&node| self.vocabulary.has_edge(node, edge.reversed()));
                let mut ends = members.nodes.iter().flat_map(|&node| self.vocabulary.ends(node, edge));
                returns && ends.any(|end| !start.nodes.contains(&end))
            });
            Step::Hop { hop: relation.hop, from_several: members.is_several(), avoids_start }
        };
        // Equal numbers link nothing, except back along the same relation.
        let last = reading.hops().next_back().filter(|hop| hop.kind.is_ordered() || hop.kind == Kind::Flag);
        relations
            .iter()
            .filter(|relation| last.is_none_or(|last| relation.hop.edge == last.edge.reversed()))
            .map(step)
            .collect()
    }

    fn is_free(&self, reading: &Reading, span: &Span) -> bool {
        let used = reading.spans();
        used.len() < MASKS.len() && !used.iter().any(|used| overlap(used, span))
    }

    /// Whether a step may be negated, as well as not.
    fn polarities(&self, reading: &Reading) -> &'static [bool] {
        let negated = reading.steps.iter().filter(|step| step.is_negated()).count();
        if negated < self.cues.negations.len() { &[false, true] } else { &[false] }
    }

    fn links(&self, growing: &Growing) -> Vec<Step> {
        let (reading, mut steps) = (growing.reading, Vec::new());
        for to in self.mentions.iter().filter(|mention| mention.strength > 0.2 && self.is_free(reading, &mention.span))
        {
            let mut nodes = to.nodes.iter().copied().take(MAX_EXAMPLES).collect_vec();
            if self.cues.form != Form::List {
                nodes.extend(self.vocabulary.kin(&nodes, self.vocabulary.kind(&nodes), None));
            }
            let arriving: FxHashSet<Edge> =
                nodes.iter().flat_map(|&node| self.vocabulary.edges(node)).map(Edge::reversed).collect();
            let short = growing.relations.iter().map(|relation| vec![relation.hop]);
            let long = self
                .long_paths(growing)
                .iter()
                .filter(|(first, second, _)| {
                    to.strength >= 0.5 && (!first.kind.is_value() || second.hop.edge == first.edge.reversed())
                })
                .map(|(first, second, _)| vec![*first, second.hop]);
            for path in short.chain(long).filter(|path| path.last().is_some_and(|hop| arriving.contains(&hop.edge))) {
                // A search that starts from the name finds the same set sooner.
                let is_roundabout = reading.named().is_none();
                let is_narrower = !growing.members.is_all && self.linked(&path, to).is_all;
                let polarities = self.polarities(reading).iter().filter(|&&negated| negated || !is_roundabout);
                steps.extend(polarities.map(|&negated| Step::Link {
                    path: path.clone(),
                    to: to.clone(),
                    negated,
                    is_narrower,
                }));
            }
        }
        steps
    }

    fn long_paths<'a>(&self, growing: &'a Growing) -> &'a [(Hop, Relation, bool)] {
        growing.long_paths.get_or_init(|| {
            let firsts = growing
                .relations
                .iter()
                .filter(|first| !first.hop.kind.is_ordered() && first.hop.kind != Kind::Flag)
                .take(MAX_HOPS);
            let onward = |first: &Relation| self.vocabulary.relations(&first.ends[..first.ends.len().min(6)]);
            firsts
                .flat_map(|first| onward(first).into_iter().map(|second| (first.hop, second, first.is_many)))
                .collect()
        })
    }

    fn measures(&self, growing: &Growing) -> Vec<Measure> {
        if growing.reading.kind().is_ordered() {
            let back =
                growing.reading.hops().next_back().and_then(|last| {
                    growing.relations.iter().find(|relation| relation.hop.edge == last.edge.reversed())
                });
            let count = back.map(|back| Measure { path: vec![back.hop], kind: Kind::Unknown });
            return count.into_iter().chain([Measure { path: Vec::new(), kind: growing.reading.kind() }]).collect();
        }
        let is_key = |hop: Hop| {
            self.vocabulary.phrase(hop.edge.predicate).rsplit(' ').next() == Some("id") && !self.question.has(&["id"])
        };
        let is_measure =
            |relation: &Relation| relation.hop.kind.is_ordered() && !is_key(relation.hop) || relation.is_many;
        let short = growing.relations.iter().filter(|relation| is_measure(relation)).map(|relation| vec![relation.hop]);
        let long = self.long_paths(growing).iter().filter(|(first, second, is_many)| {
            second.hop.edge != first.edge.reversed()
                && (second.hop.kind.is_ordered() && !is_key(second.hop) || *is_many && !second.hop.kind.is_value())
        });
        let paths = short.chain(long.map(|(first, second, _)| vec![*first, second.hop]));
        paths.map(|path| Measure { kind: path[path.len() - 1].kind, path }).collect()
    }

    /// The comparison that a name is the bound of, as in "taller than Ada".
    fn exceeded(&self, mention: &Mention) -> Option<Test> {
        let than = (mention.span.start.saturating_sub(4)..mention.span.start)
            .rev()
            .find(|&at| self.question.word(at) == "than");
        let is_of_a_number = |than: &usize| self.quantities.iter().any(|quantity| quantity.span.start == than + 1);
        match than.filter(|than| !is_of_a_number(than)) {
            Some(than) => quantities::comparison(self.question, than),
            None if self.question.words[..mention.span.start]
                .iter()
                .rev()
                .take(2)
                .any(|word| word == "before" || word == "after") =>
            {
                Some(quantities::test(self.question, &mention.span)).filter(|&test| test != Test::Equal)
            }
            None => None,
        }
    }

    fn comparisons(&self, growing: &Growing) -> Vec<Step> {
        let (reading, mut steps) = (growing.reading, Vec::new());
        for with in self.quantities.iter().filter(|quantity| self.is_free(reading, &quantity.span)) {
            let fits = |measure: &Measure| {
                with.tests.iter().all(|(_, value)| match measure.kind {
                    Kind::Date => value.date.is_some(),
                    Kind::Year | Kind::Number => {
                        value.number.is_some() || value.date.as_ref().is_some_and(|date| date.len() == 3)
                    }
                    _ => value.number.is_some() && value.date.is_none(),
                })
            };
            for measure in self.measures(growing).into_iter().filter(fits) {
                steps.extend(self.polarities(reading).iter().map(|&negated| Step::Compare {
                    measure: measure.clone(),
                    with: with.clone(),
                    negated,
                }));
            }
        }
        for other in
            self.mentions.iter().filter(|mention| mention.how != Match::Several && self.is_free(reading, &mention.span))
        {
            let Some(test) = self.exceeded(other) else { continue };
            let has_it = |measure: &Measure| {
                measure.path.first().is_some_and(|hop| {
                    measure.counts() || other.nodes.iter().any(|&node| self.vocabulary.has_edge(node, hop.edge))
                })
            };
            steps.extend(self.measures(growing).into_iter().filter(has_it).map(|measure| Step::Exceed {
                measure,
                test,
                other: other.clone(),
            }));
        }
        steps
    }

    fn extremes(&self, growing: &Growing) -> Vec<Step> {
        let reading = growing.reading;
        let is_unused =
            |at: usize| self.is_free(reading, &(at..at + 1)) && reading.superlatives().all(|used| used.at != at);
        // The inner one comes last, as in "the oldest member of the largest team".
        let strong = self.cues.superlatives.iter().rfind(|cue| !cue.is_weak && is_unused(cue.at));
        let weak =
            || self.cues.superlatives.iter().find(|cue| is_unused(cue.at) && reading.superlatives().next().is_none());
        let Some(cue) = strong.or_else(weak) else { return Vec::new() };
        self.measures(growing).into_iter().map(|measure| Step::Top { measure, cue: cue.clone() }).collect()
    }

    /// Classes, flags, and relations that a node merely has.
    fn attributes(&self, Growing { reading, members, relations, .. }: &Growing) -> Vec<Step> {
        let (vocabulary, polarities) = (self.vocabulary, self.polarities(reading));
        let is_new =
            |hop: &Hop| !reading.steps.iter().any(|step| matches!(step, Step::Has { hop: had, .. } if had == hop));
        let wants_any =
            polarities.len() > 1 || self.cues.form != Form::List || self.question.has(&["have", "has", "with", "any"]);
        let mut steps = Vec::new();
        for hop in relations.iter().map(|relation| relation.hop).filter(is_new) {
            let is_flag = hop.kind == Kind::Flag;
            let is_named = self.is_in_question(hop.edge.predicate)
                || matches!(hop.kind, Kind::Class(class) if self.is_in_question(class));
            let is_selective = || {
                self.cues.form == Form::YesNo
                    || members.nodes.iter().take(MAX_EXAMPLES).any(|&node| !vocabulary.has_edge(node, hop.edge))
            };
            if is_flag || (is_named && wants_any || polarities.len() > 1) && is_selective() {
                let is_denied = is_flag && self.is_denied_by_prefix(hop.edge.predicate);
                let polarities = if is_denied { &[true] } else { polarities };
                steps.extend(
                    polarities
                        .iter()
                        .filter(|&&negated| negated || is_flag || is_named)
                        .map(|&negated| Step::Has { hop, negated }),
                );
            }
        }
        let counts = members.nodes.iter().take(MAX_EXAMPLES).flat_map(|&node| vocabulary.classes_of(node)).counts();
        let is_of_some =
            |class: &Id| counts.get(class).is_some_and(|&count| count < members.nodes.len().min(MAX_EXAMPLES));
        let is_own = |&class: &Id| reading.kind() == Kind::Class(class) && self.cues.form != Form::YesNo;
        let is_narrowed = matches!(reading.steps.last(), Some(Step::Is { .. }))
            || matches!(reading.start, Start::Class(_)) && reading.steps.is_empty() && polarities.len() == 1;
        let is_asked = |&class: &Id| {
            !counts.is_empty()
                && (self.cues.form != Form::List || !members.is_all)
                && self.names_class(class)
                && (self.cues.form == Form::YesNo || !counts.contains_key(&class))
        };
        for &class in vocabulary
            .classes
            .iter()
            .filter(|class| !is_narrowed && !is_own(class) && (is_of_some(class) || is_asked(class)))
        {
            steps.extend(polarities.iter().map(|&negated| Step::Is { class, negated }));
        }
        steps
    }

    fn is_in_question(&self, id: Id) -> bool {
        self.vocabulary.phrase(id).split(' ').any(|word| !english::is_function_word(word) && self.question.says(word))
    }

    pub(super) fn names_class(&self, class: Id) -> bool {
        self.named_classes.iter().any(|&(_, named)| named == class)
    }

    /// "Unpaid", for a flag named "paid".
    fn is_denied_by_prefix(&self, flag: Id) -> bool {
        let name = self.vocabulary.phrase(flag);
        let denies = |word: &String| {
            ["un", "in", "non", "dis"]
                .iter()
                .any(|prefix| word.strip_prefix(prefix).is_some_and(|rest| name.split(' ').any(|own| own == rest)))
        };
        self.question.words.iter().any(denies)
    }
}
