import pytest

from evaltui.errors import EvaltuiError
from evaltui.golden.run.prompt import PromptTemplate, read_tools
from evaltui.model import Case, Message, Passage, ToolCall

POLICY = [Passage("60 days."), Passage("Unworn only.", "policy")]


def turns(case, **prompt):
    messages = PromptTemplate("m", **prompt).request(case).body["messages"]
    return [(message["role"], message["content"]) for message in messages]


def test_context_goes_above_the_question_once():
    expected = "Context:\n[1] 60 days.\n\n[policy] Unworn only.\n\nBoots?"
    assert turns(Case(input="Boots?", context=POLICY)) == [("user", expected)]
    assert turns(Case(input=expected, context=POLICY)) == [("user", expected)]
    in_system = turns(Case(input="Boots?", context=POLICY), system="Use {{context}}")
    assert in_system[1] == ("user", "Boots?")


def test_variables_fill_the_template_and_case_text_stays_text():
    case = Case(input="{{secret}} \\1", variables={"lang": "de", "secret": "x", "n": [1]})
    template = '{{ lang }} {{n}} {"a": {"b": 1}} {{input}}'
    assert turns(case, template=template) == [("user", 'de [1] {"a": {"b": 1}} {{secret}} \\1')]


def test_a_new_system_prompt_replaces_the_old_and_earlier_turns_stay():
    chat = [("system", "Old."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Boots?")]
    case = Case(input=[Message(*turn) for turn in chat])
    assert turns(case) == chat
    assert turns(case, system="New.", template="Q: {{input}}") == [
        ("system", "New."),
        *chat[1:3],
        ("user", "Q: Boots?"),
    ]


def test_tool_results_are_tied_to_their_calls():
    calls = [ToolCall("order", {"id": 7}), ToolCall("stock", id="x")]
    history = [
        Message("user", "Where is it?"),
        Message("assistant", tool_calls=calls),
        Message("tool", "None left", tool_call_id="x"),
        Message("tool", "Shipped"),
    ]
    _, asked, stock, order = PromptTemplate("m").request(Case(input=history)).body["messages"]
    assert asked["tool_calls"][0]["function"] == {"name": "order", "arguments": '{"id": 7}'}
    assert [order["tool_call_id"], stock["tool_call_id"]] == [c["id"] for c in asked["tool_calls"]]


def test_tools_may_be_bare_functions():
    whole = [{"type": "function", "function": {"name": "order"}}]
    for given in (
        whole,
        [{"name": "order"}],
        {"tools": whole},
        {"type": "function", "name": "order"},
    ):
        assert read_tools(given, "tools.json") == whole
    for given in ("order", ["order"], [{"name": ""}], [{"function": "order"}]):
        with pytest.raises(EvaltuiError, match="each with a `name`"):
            read_tools(given, "tools.json")


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ({"template": "Answer {input}"}, "no placeholder"),
        ({"template": "{{lang}}"}, "case q1 does not have"),
        ({"settings": {"stream": True}}, "cannot be set"),
    ],
)
def test_unusable_prompts_are_refused(prompt, message):
    with pytest.raises(EvaltuiError, match=message):
        turns(Case(id="q1", input="Boots?"), **prompt)
