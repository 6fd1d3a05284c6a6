"""Just enough inflection for generated questions."""

import random
import re
from dataclasses import dataclass

IRREGULAR = {
    forms.split("/")[0]: forms.split("/")[1:]
    for forms in """
    bear/born bring/brought build/built buy/bought come/came/come cost/cost deal/dealt do/did/done draw/drew/drawn
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed find/found fit/fit fly/flew/flown get/got
    give/gave/given go/went/gone grow/grew/grown hang/hung hear/heard hold/held keep/kept know/knew/known lead/led
    leave/left lie/lay make/made meet/met oversee/oversaw/overseen pay/paid put/put read/read rise/rose/risen
    run/ran/run see/saw/seen sell/sold send/sent set/set sing/sang/sung sit/sat speak/spoke/spoken spend/spent
    stand/stood take/took/taken teach/taught win/won write/wrote/written admit/admitted control/controlled
    enrol/enrolled occur/occurred pen/penned plan/planned refer/referred ship/shipped span/spanned stop/stopped
    """.split()
}
IRREGULAR_DEGREES = {"good": ("better", "best"), "bad": ("worse", "worst"), "far": ("farther", "farthest")}


def chance(probability: float) -> bool:
    return random.random() < probability


def pick(*options: str) -> str:
    return random.choice(options)


def plural(noun: str) -> str:
    if noun == "person":
        return "people"
    if " of " in noun or " for " in noun or re.search("([^s]s|ed|ing)$", noun):
        return noun
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if re.search("(ss|sh|ch|x|go|do)$", noun) else "s")


def degrees(adjective: str) -> tuple[str, str]:
    """The comparative and the superlative."""
    if adjective in IRREGULAR_DEGREES:
        return IRREGULAR_DEGREES[adjective]
    if adjective.startswith(("highly ", "well ")):
        done = adjective.split()[1]
        return f"{pick('better', 'higher', 'lower')} {done}", f"{pick('best', 'highest', 'top', 'lowest')} {done}"
    if adjective.endswith("ed") or len(re.findall("[aeiou]+", adjective.rstrip("e"))) > 1:
        return f"{pick('more', 'more', 'less')} {adjective}", f"{pick('most', 'most', 'least')} {adjective}"
    stem = re.sub("e?y$", "i", re.sub("^(big|hot)$", lambda word: word[0] + word[0][-1], adjective)).rstrip("e")
    return f"{stem}er", f"{stem}est"


@dataclass(frozen=True)
class Verb:
    """Each form ends with the verb's preposition, if it has one."""

    voice: str
    base: str
    present: str
    past: str
    participle: str
    gerund: str

    @staticmethod
    def parse(text: str) -> "Verb":
        head, _, rest = text[1:].partition(" ")
        past = IRREGULAR.get(head, [re.sub(r"(?<=[^aeiou])y$", "i", head).removesuffix("e") + "ed"])
        present = head + "s" if head.endswith(("ed", "ing")) else plural(head)
        forms = head, present, past[0], past[-1], re.sub("(?<=[^e])e$", "", head) + "ing"
        return Verb(text[0], *(f"{form} {rest}".strip() for form in forms))
