"""The words that make a sentence a question, and say nothing of its subject."""

from collections.abc import Sequence

# Without accents, and with contractions as they are typed.
_ENGLISH = """
a about after again all also am an and any are aren't as at be because been before being between
both but by can can't cannot could couldn't did didn't do does doesn't doing don't during each for
from had has hasn't have haven't having he her here hers herself him himself his how i i'd i'll i'm
i've if in into is isn't it its itself just many me might more most much must my myself no nor not
of on or other our ours shall she should so some such than that the their theirs them themselves
then there these they they're this those through to too us very was wasn't we we're we've were what
when where whether which while who whom whose why will with won't would you you're your yours
"""
_FRENCH = """
a ai au aux avec avoir ca ce ces cet cette comment dans de des du elle elles en est est-ce et ete
etre faire fait faut il ils je la le les leur leurs ma mais me mes moi mon ne nos notre nous on ont
ou par pas peut peut-on peux pour pourquoi puis-je quand que quel quelle quelles quels qui quoi sa
se ses si son sont sur ta te tes ton tu un une veux vos votre vous y
"""
_GERMAN = """
als am an auf aus bei das dass dem den der des die ein eine einem einen einer es fur habe haben hat
ich im in ist kann man mein meine mit nach nicht oder sich sie sind uber und von wann war warum was
welche wer wie wir wird wo zu zum zur
"""
_SPANISH = """
a al como con cual cuando de del donde el en es esta este fue hay la las lo los me mi no o para por
puedo que quien se si son su sus un una y yo
"""
ENGLISH = frozenset(_ENGLISH.split())
_OTHERS = [frozenset(words.split()) for words in (_FRENCH, _GERMAN, _SPANISH)]

CHINESE = "为?什么|怎么[样办]?|怎样|如何|哪[些个里]|是否|可以|有没有|我们|[的了吗呢吧啊是我你]"
"""A regular expression."""


def stop_words_for(words: Sequence[str]) -> frozenset[str]:
    """Those of the language the words are in: "comment" and "die" mean something in English."""
    best = max(_OTHERS, key=lambda language: len(language.intersection(words)))
    enough = max(2, len(ENGLISH.intersection(words)) + 1)
    return best if len(best.intersection(words)) >= enough else ENGLISH
