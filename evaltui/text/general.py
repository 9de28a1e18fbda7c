"""English words that frame, link or weigh a statement, and state nothing by themselves.

A paraphrase brings many of them, so their absence from a source says little.
"""

from evaltui.text.stems import stem

_ABOUT_THE_TEXT = """
answer article base context data description detail document example excerpt following given
information instruction json objective overview paragraph passage provided question reference refer
sentence source step structured summary summarize text word sure unable hope assist sorry apologize
thank welcome happy glad hesitate ahead request contact unclear unknown unspecified unfortunately
"""
_REPORTING = """
accord acknowledge add admit advise agree announce appreciate argue ask assert believe call cite
claim comment complain conclude confirm consider criticize describe discuss emphasize enjoy explain
express feel felt find found highlight imply indicate know known mention note observe point praise
recommend reflect remark report reveal review say said show shown speak spoke state suggest tell
told think thought urge warn write wrote written
"""
_WORKING = """
calculate calculation compute decimal derive divide equal express formula multiply nearest obtain
percentage round simplify substitute subtract value
"""
_LIGHT_VERBS = """
able allow appear become became begin began bring brought come came consist contain continue depend
end ensure expect experience face feature focus get got give gave go went gone happen help hold held
include involve keep kept lead led leave left let like locate look make made mean need occur offer
operate place provide put range reach receive relate remain require result see saw seen seek seem
serve set start take took taken tend try turn use used using vary want work
"""
_GENERAL = """
additional alternative approach approximately area aspect available average case certain choice
common concern condition current customer different early effort entire event excellent fact factor
final first form full general good great high important incident individual issue item kind large
late later level likely low main major matter method mix mixed mostly multiple negative new number
numerous ongoing option part particular people period person popular positive possible potential
previous primary process quality recent relatively role second significant similar situation
slightly small specific specifically suitable thing third time total type typically upcoming usually
variety way whole wide
"""
ABOUT_THE_TEXT = frozenset(map(stem, _ABOUT_THE_TEXT.split()))
_OTHERS = f"{_REPORTING} {_WORKING} {_LIGHT_VERBS} {_GENERAL}"
GENERAL = ABOUT_THE_TEXT | frozenset(map(stem, _OTHERS.split()))
