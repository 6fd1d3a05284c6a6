//! Tells statements from talk: greetings, refusals, offers of help, and pointers to the source.

use super::grammar::clause;
use crate::text::{
    has_words, head,
    lexicon::{NEGATIONS, WordSet, is_function_word},
    markup::{plain, undecorated},
    pattern, words,
};

/// A text that the response was given, as responses call it.
const GIVEN: &str = r"(?: (?: the | this | these | your ) \s+ )?
    (?: (?: given | provided | above | supplied | available | retrieved | original | source | structured | news ) \s+ ){0,2}
    (?: texts? | passages? | sources? | context | documents? | articles? | excerpts? | information | data | \[ [0-9]+ \] )
    (?: \s+ [0-9]{1,2} (?: (?: , \s* | ,? \s+ and \s+ ) [0-9]{1,2} ){0,4} )?
    (?: \s+ (?: (?: that \s+ )? you (?: '? ve | \s+ have )? \s+ )? (?: provided | given | above | supplied | shared | gave \s+ me ) )?";

/// Whom a greeting is for.
const NAME: &str = r"(?-i: [A-Z][a-z]+ \.? (?: \s [A-Z][a-z]+ )? )";

/// With function words, these make up sentences that are about the conversation and nothing else.
static CONVERSATION: WordSet = WordSet::new(
    "i'm i've i'd i'll you're you've it's that's there's me us am be been being not nothing anything something else \
     enough more further much very so really just again here always anytime rather able unable possible sure way \
     ask asked asking answer answered answering question questions know knowing tell say said says find found see \
     mention mentioned stated specified covered cover covers given give gives provided shared available determine \
     determined information info details detail topic request help helps helped helpful helping useful clear hear \
     sorry afraid unfortunately day weekend good great nice well",
);
/// With a negation, one of these makes such a sentence a refusal.
static SPEAKER_OR_SOURCE: WordSet =
    WordSet::new("i i'm i've i'd text material materials context passage passages excerpt source sources");
static COURTESIES: WordSet = WordSet::new("glad thanks thank hope hopefully pleasure appreciate hello hi");

/// Words that only describe the response itself, as in a heading.
static SIGNPOSTS: WordSet = WordSet::new(
    "summary summaries overview answer answers question response result results conclusion introduction background \
     details detail information info key main important brief briefly concise short quick simple objective general \
     additional further more core points point pieces facts findings highlights takeaways notes note steps step list \
     breakdown explanation description example examples tips following follows below above based solely only given \
     provided requested text passage passages article news source sources references context document data \
     structured json format words word sentences less fewer covering described found know need me us here final tl;dr",
);

/// The slices of a sentence that state something.
pub fn statements(sentence: &str) -> Vec<&str> {
    let joints = pattern!(
        r"(?xi) \s* (?: [,;:(] \s* | \s [-–] \s | — ) (?: (?<word> {}) \b ,? \s+ )? | \s (?<bare> {}) \s+"
            .replace("{}", r"and | but | because | although | though | except (?: \s that )? | other \s than \s that")
    );
    let mut found = Vec::new();
    let mut rest = without_openers(sentence);
    while has_words(rest) {
        let after = |joint: regex::Match| without_openers(&rest[joint.end()..]);
        if let Some(length) = talk_length(rest) {
            // "I can't say when it closes, but it opens at seven."
            let resumes =
                |joint: &regex::Match| joint.start() >= length && resumes_statement(joint.as_str(), after(*joint));
            rest = match joints.find_iter(rest).find(resumes) {
                Some(joint) => after(joint),
                None if carries_detail(rest) => {
                    found.push(rest);
                    break;
                }
                None => break,
            };
        } else {
            let turns_to_talk = |joint: &regex::Match| {
                let next = after(*joint);
                let is_quoted = || rest[..joint.start()].matches(['"', '“', '”']).count() % 2 == 1;
                (!has_words(head(next, 40)) || talk_length(next).is_some() && !carries_detail(next)) && !is_quoted()
            };
            let Some(joint) = joints.find_iter(rest).find(turns_to_talk) else {
                found.push(rest);
                break;
            };
            found.push(if has_words(&rest[joint.end()..]) { &rest[..joint.start()] } else { rest });
            rest = after(joint);
        }
    }
    found.retain(|statement| has_words(statement));
    found
}

/// Whether a courtesy or a question slips in a fact: "Feel free to call 555-0100."
fn carries_detail(talk: &str) -> bool {
    let detail = if is_question(talk) {
        pattern!(r"(?i)\s(?:which|who|that|when|where|since)\s+(?:[a-z]+\s+){1,6}[$£€]?[0-9]")
    } else {
        pattern!(
            r"[0-9@]|://|-winning|\s(?:which|who|that (?:the|we|our))\s|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|noon)\b"
        )
    };
    !is_refusal(talk) && detail.is_match(&without_counts(&plain(head(talk, 400))))
}

fn resumes_statement(joint: &str, next: &str) -> bool {
    let is_strong = pattern!(r"(?i)[;:—–]|\s-\s|but|because|though|except|other").is_match(joint);
    let next =
        pattern!(r"(?i)^(?:as|since|so|while)\s+").find(head(next, 20)).map_or(next, |opener| &next[opener.end()..]);
    let guesses =
        pattern!(r"(?i)^(?:maybe|perhaps|probably|possibly|likely|i think|i guess)\s").is_match(head(next, 20));
    is_strong
        || guesses
        || clause(next).is_some()
        || joint.contains(',') && (next.starts_with("which ") || next.starts_with("who "))
}

/// Drops what a sentence starts with that adds nothing to check: "Sure,", "According to the text,".
pub fn without_openers(mut text: &str) -> &str {
    let opener = pattern!(format!(
        r"(?xi) ^ [\s*_,;:!.–—]* (?:
            (?: (?: hello | hi | hey | dear | greetings | good \s+ (?: morning | afternoon | evening | day ) | thanks | thank \s+ you | welcome )
                (?: \s+ (?: there | again | all | everyone | back | a \s+ lot | (?: so | very ) \s+ much | customer | {NAME} ) )?
                (?: , \s+ {NAME} )?
              | sure (?: \s+ thing )? | certainly | of \s+ course | absolutely | definitely | okay | ok | alright | all \s+ right | well | oh
              | great | perfect | got \s+ it | understood | no \s+ problem | no \s+ worries | good \s+ news | you ['’]? re \s+ welcome | my \s+ pleasure
              | (?: that (?: ['’]s | \s+ is ) \s+ an? \s+ | what \s+ an? \s+ )? (?: great | good | excellent | interesting ) \s+ question
              | (?: i (?: ['’]m | \s+ am ) \s+ )? (?: (?: so | very | really ) \s+ )? sorry | (?: my \s+ )? apologies | i \s+ apologi[sz]e
              | unfortunately | regrettably | however | therefore | thus | overall | additionally | furthermore | moreover | also | so
              | in \s+ (?: summary | short | conclusion | addition ) | to \s+ (?: summari[sz]e | sum \s+ up | answer \s+ (?: your | the ) \s+ question )
              | as \s+ an? \s+ (?: ai | (?: ai \s+ | large \s+ )? language \s+ model | ai \s+ assistant )
              | (?: please \s+ )? note | (?: short \s+ | final \s+ )? answer | summary | (?: step | passage ) \s+ [0-9]+
              | (?: based \s+ (?: solely \s+ | only \s+ )? on | according \s+ to | from | in | per | given
                  | as \s+ (?: per | (?: stated | mentioned | described | noted ) \s+ in ) ) \s+ {GIVEN}
              | (?: best | kind | warm ) \s+ (?: regards | wishes ) | regards | sincerely | cheers | good \s* bye | bye | all \s+ the \s+ best | happy \s+ (?: [a-z]+ing | holidays | travels ) | take \s+ care | see \s+ you (?: \s+ (?: soon | then | there | later ) )? | good \s+ luck | enjoy
            ) [*_]* (?: \s* [,!:;.…—]+ [*_]* (?: \s+ | $ ) | \s+ [-–] \s+ | \s* — | [^\pL\pN]* $ )
          | (?: but | and | unfortunately | (?: please \s+ )? note \s+ that | did \s+ you \s+ know (?: \s+ that )? | i (?: ['’]m | \s+ am ) \s+ afraid (?: \s+ that )?
              | it (?: ['’]s | \s+ is ) \s+ (?: important \s+ to \s+ note | worth \s+ (?: noting | mentioning ) ) \s+ that
              | i (?: (?: ['’]m | \s+ am ) \s+ (?: happy | glad | pleased | sorry ) \s+ to | \s+ can ) \s+ (?: say | report | confirm | (?: tell | inform ) \s+ you | let \s+ you \s+ know ) (?: \s+ that )?
              | the \s+ answer \s+ (?: to \s+ (?: your | the ) \s+ question \s+ )? is :? (?: \s+ that )?
              | (?: {GIVEN} | it ) \s+ (?: (?: also | only ) \s+ )? (?: states? | says? | mentions? | notes? | explains? | indicates? ) \s+ that
            ) \s+
        )"
    ));
    // The bound keeps a text of nothing but openers linear.
    for _ in 0..8 {
        text = undecorated(text);
        let window = head(text, 300);
        match opener.find(window).filter(|found| found.end() < window.len() || window.len() == text.len()) {
            Some(found) => text = &text[found.end()..],
            None => break,
        }
    }
    text.trim_start()
}

/// If the text starts as talk, the length of the words that show it. What follows them is its topic.
fn talk_length(text: &str) -> Option<usize> {
    let courtesy = pattern!(
        r"(?xi) ^ [*_\s]* (?:
            (?: i \s+ | we \s+ )? (?: really \s+ )? hope \s+ (?: that \s+ )? (?: (?: this | that | it | these | i ) (?: \s+ [a-z'’]+ ){0,3}? \s+ (?: help | answer | clarif | clear | useful | makes ) [a-z]* | you \s+ (?: have | are | find ) | you ['’] re )
          | (?: please | i \s+ (?: recommend | suggest ) | you \s+ may \s+ (?: want | need ) \s+ to ) \s+ (?: contact | consult | check | refer ) [^,;]{0,80} \s for \s+ (?: more | further | additional ) \s+ (?: details | information | help | assistance )
          | (?: (?: please | just | do ) \s+ )? (?: let \s+ (?: me | us ) \s+ know | feel \s+ free \s+ to | (?: don ['’]? t | do \s+ not ) \s+ hesitate \s+ to )
          | (?: if | should ) \s+ (?: you \s+ (?: have | need | want | require | would \s+ like ) | you ['’]d \s+ like | there (?: ['’]s | \s+ is ) )
            \s+ (?: (?: any | some ) \s+ )? (?: (?: more | other | further | additional ) \s+ )? (?: questions? | concerns | help | assistance | information | details | clarification | anything )
          | (?: many \s+ )? (?: thanks | thank \s+ you ) \s+ (?: (?: so | very ) \s+ much \s+ | again \s+ )? for
          | (?: (?: i | we ) (?: ['’] (?: m | d | ll | re ) | \s+ (?: am | are | would | will ) ) \s+ (?: be \s+ )? )? (?: (?: always | more \s+ than ) \s+ )?
            (?: happy | glad | here | delighted | pleased ) \s+ (?: to | i \s+ could ) \s+ (?: help | assist | answer | explain | summari[sz]e | clarify )
          | i \s+ can \s+ (?: (?: certainly | definitely ) \s+ )? (?: help | assist )
          | (?: let \s+ me | i ['’]ll | i \s+ will ) \s+ (?: help | explain | summari[sz]e | check | clarify | look | break | try )
          | (?: (?: i | we ) (?: ['’] (?: m | re ) | \s+ (?: am | are ) ) \s+ )? (?: (?: so | very | really ) \s+ )? sorry \s+ (?: to \s+ hear | for | about )
          | (?: (?: i | we ) \s+ apologi[sz]e | (?: my \s+ )? apologies ) \s+ for
          | (?: i | we ) \s+ (?: appreciate | understand ) \s+ your
          | have \s+ an? \s+ (?: nice | great | good | wonderful | lovely ) | enjoy \s+ your | (?: nice | good | great ) \s+ to \s+ (?: meet | hear | see )
          | please \s+ (?: provide | share | clarify | rephrase ) \s+ (?: me \s+ with \s+ )? (?: more | additional | further | your \s+ question )
          | if \s+ you \s+ (?: can \s+ | could \s+ )? (?: provide | share ) \s+ (?: me \s+ with \s+ )? (?: more | additional | further )
        ) \b"
    );
    let start = head(text, 400);
    let by_pattern = courtesy.find(start).map(|found| found.end()).or_else(|| refusal_length(start));
    by_pattern.or_else(|| is_question(text).then_some(1)).or_else(|| is_conversation(text).then_some(text.len()))
}

/// A courtesy or a refusal in words that no pattern foresaw. Any word from outside the conversation makes it a claim.
fn is_conversation(text: &str) -> bool {
    let has = |set: &WordSet| words(text).any(|word| set.has(word));
    let is_known = |word| {
        is_function_word(word) || [&CONVERSATION, &SPEAKER_OR_SOURCE, &COURTESIES].iter().any(|set| set.has(word))
    };
    text.len() <= 200
        && words(text).all(is_known)
        && (has(&COURTESIES) || has(&SPEAKER_OR_SOURCE) && (has(&NEGATIONS) || text.contains("nothing")))
}

pub fn is_refusal(text: &str) -> bool {
    refusal_length(head(text, 400)).is_some()
}

fn refusal_length(text: &str) -> Option<usize> {
    let refusal = pattern!(format!(
        r"(?xi) ^ [*_\s]* (?: (?: as | since | so ) \s+ )? (?:
            (?: i (?: ['’]m | \s+ am | \s+ was )? \s+ )?
            (?: can ['’]? t | can \s* not | could \s* n ['’o]? t | unable \s+ to | (?: not | wasn ['’]t ) \s+ able \s+ to | won ['’]t (?: \s+ be \s+ able \s+ to )? ) \s+ (?: [a-z]+ly \s+ )?
            (?: answer | say | tell | determine | confirm | verify | help \s+ (?: you | with ) | assist | comment )
          | i (?: ['’]m | \s+ am | \s+ was )? \s+
            (?: can ['’]? t | can \s* not | could \s* n ['’o]? t | unable \s+ to | (?: not | wasn ['’]t ) \s+ able \s+ to | won ['’]t | (?: do | did ) \s* n ['’o]? t ) \s+ (?: [a-z]+ly \s+ )?
            (?: help | provide | find | give | know | see | locate | share | offer | access | do | comply | fulfill? | understand | discuss | speculate | be \s+ (?: sure | certain ) )
          | i (?: ['’]m | \s+ am ) \s+ (?: not \s+ (?: sure | certain | aware ) | unsure ) | i \s+ (?: must | have \s+ to ) \s+ decline
          | (?: (?: i | we ) \s+ (?: do \s* n ['’o]? t \s+ have | have \s+ no | lack | found \s+ no | (?: would \s+ )? need \s+ more ) | there \s+ (?: is | are | was ) \s* (?: no | n ['’o]? t | insufficient )
              | there ['’]s \s+ not? | not \s+ enough | insufficient ) \s+
            (?: (?: any | enough | sufficient | that | this | the | an | specific | further | relevant | such | additional | explicit | direct | clear | real-time ) \s+ ){{0,3}}
            (?: information | mention | details | context | answer | idea | data \s+ (?: on | about ) | way \s+ to \s+ (?: know | tell | answer | determine ) ) \b
          | i \s+ (?: do \s* n ['’o]? t \s+ have | have \s+ no ) \s+ (?: access | the \s+ ability )
          | no \s+ (?: relevant \s+ )? (?: information | mention ) \b | there (?: ['’]s | \s+ is ) \s+ nothing \s+ in \s+ {GIVEN}
          | (?: none \s+ of \s+ | neither \s+ of \s+ | nothing \s+ in \s+ ) {GIVEN}
          | (?: {GIVEN} | it ) \s+ (?: (?: does | do | did ) \s* n ['’o]? t | never ) \s+ (?: [a-z]+ly \s+ )? (?: say | mention | specify | state | tell | indicate | discuss | explain | answer )
          | {GIVEN} \s+ (?: (?: (?: does | do | did ) \s* n ['’o]? t ) \s+ (?: [a-z]+ly \s+ )? (?: provide | contain | include | give | offer | have | cover | address | list | describe )
              | (?: contains? | provides? | has | gives? | makes? ) \s+ no | says? \s+ nothing | (?: is | are ) \s+ (?: silent | insufficient ) )
          | it (?: ['’]s | \s+ is ) \s+ (?: unclear | not \s+ (?: clear | stated | specified | mentioned ) | (?: not \s+ possible | impossible ) \s+ to \s+ (?: say | tell | determine | answer | provide ) )
          | without \s+ (?: more | further | additional ) \s+ (?: information | context | details )
          | (?: n/a | unknown | not \s+ (?: sure | mentioned | specified | stated | provided ) ) [.*_\s]* $
          | (?<topic> [^,;:]{{1,100}}? ) \s (?: (?: is | are | was | were ) \s* n ['’o]? t | ['’]s \s not | can \s* not \s+ be | can ['’]t \s+ be ) \s+ (?: [a-z]+ly \s+ )?
            (?: (?: mentioned | specified | stated | provided | given | available | included | found | covered | listed | determined | answered ) \s+ (?: in | from | by | based \s+ on ) \s+ {GIVEN} \b
              | (?: mentioned | specified | stated ) [.*_\s]* $ )
        )"
    ));
    let found = refusal.captures(text)?;
    // In "It opens at seven and the price is not mentioned", the refusal starts later.
    let topic_states = found.name("topic").is_some_and(|topic| {
        clause(topic.as_str()).is_some()
            && pattern!(r" (?:and|but|which|who|because|though|although) ").is_match(topic.as_str())
    });
    (!topic_states).then(|| found.get_match().end())
}

/// A real question asserts nothing. "We open at seven, right?" does.
fn is_question(text: &str) -> bool {
    let asks = pattern!(
        r"(?xi) ^ [*_\s]* (?: what | how | why | when | where | who | which | anything | any \s+ other | need | want
            | (?: is | are | was | were | do | does | did | can | could | would | will | shall | should | may | have | has ) \s )"
    );
    text.trim_end_matches(['*', '_']).ends_with('?') && asks.is_match(head(text, 40))
}

/// The "Yes" or "No" that a sentence starts with, and the rest unless that only repeats it: "Yes, it does."
pub fn yes_or_no(sentence: &str) -> Option<(&str, &str)> {
    let start = without_openers(sentence);
    let found =
        pattern!(r"(?i)^[*_]*(yes|no|yeah|yep|nope)[*_]*(?:\s*[,.!;:—–][*_]*(?:\s+|$)|\s+-\s|$)").captures(start)?;
    let rest = &start[found.get_match().end()..];
    let repeats = words(rest).all(|word| is_function_word(word) || word == "not");
    Some((found.get(1)?.as_str(), if repeats { "" } else { rest }))
}

/// To "Can you tell me the price?", "Yes" is only a courtesy.
pub fn asks_yes_or_no(question: &str) -> bool {
    let open = pattern!(
        r"(?xi) ^ (?: what | how | why | when | where | who | which ) \b
          | \b (?: can | could | would | will | do ) \s+ you \s+ (?: please \s+ )?
            (?: tell | help | explain | know | list | give | show | describe | summari[sz]e | check | find ) \b"
    );
    !open.is_match(question) || pattern!(r"(?i)\s(?:if|whether)\s").is_match(question)
}

/// For a line that only points ahead ("Here are the opening hours:"), what it points at.
pub fn pointer_topic(text: &str) -> Option<&str> {
    let pointer = pattern!(
        r"(?xi) ^ [*_\s]* (?: here ['’]? s | (?: here | below | the \s+ following ) \s+ (?: is | are ) | here \s+ you \s+ (?: go | are ) ) \b \s*
          | ^ to \s .* \s follow \s+ (?: these | the ) \s+ (?: [a-z]+ \s+ )? (?: steps | instructions ) (?: \s+ below )? \W* $"
    );
    let found = pointer.find(head(text, 300))?;
    Some(if found.end() == text.len() && text.len() > 20 { text } else { &text[found.end()..] })
}

/// Whether a heading or a lead-in says only what kind of text follows: "Key points", "a summary in 50 words".
pub fn is_signpost(text: &str) -> bool {
    let is_empty = |word| SIGNPOSTS.has(word) || is_function_word(word) && !NEGATIONS.has(word);
    let text = without_counts(text);
    // "It has:" is all small words, and yet means something.
    words(&text).all(is_empty) && (words(&text).any(|word| SIGNPOSTS.has(word)) || clause(&text).is_none())
}

/// Whether a heading or a pointer slips in a fact, rather than only naming a topic.
pub fn asserts(topic: &str) -> bool {
    let signs = pattern!(r"(?i)[0-9]|\b(?:which|who|whose|best|first|only|oldest|largest|biggest|[a-z]+-winning)\b");
    signs.is_match(&without_counts(topic))
}

/// Without the numbers that count the response's own parts.
fn without_counts(text: &str) -> std::borrow::Cow<'_, str> {
    let counts = pattern!(
        r"(?xi) ^ [0-9]{1,2} [.)] \s | \b (?: step | passage | part | option | method ) s? \s+ [0-9]+ | \b based \s+ only \b
          | \b [0-9]+ [\s-] (?: key \s )? (?: word | sentence | step | point | way | tip | reason | example | bullet ) s? \b"
    );
    counts.replace_all(text, "")
}

/// "Sources: [1], [2]", or the title of a list of them.
pub fn is_reference(text: &str) -> bool {
    pattern!(r"(?i)^(?:sources?|references?|citations?)(?::(?:[\s\[\]0-9,.]|https?://\S+)*)?$").is_match(text)
}
