"""A made-up agent's run, which refunds too much at step 6."""

import json

EMAIL = "marta.k@gmail.com"
REFUND = {"order": "A-17", "amount": 60, "email": EMAIL}


def said(role, content):
    return {"role": role, "content": content}


def called(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}


def refund_run(**more):
    messages = [
        said("user", f"Refund the boots of order A-17, and write to {EMAIL}"),
        called("get_order", order="A-17"),
        said("tool", '{"boots": 60, "socks": 30, "total": 90}'),
        said("assistant", "Shall I refund the boots?"),
        said("user", "Yes, please."),
        called("refund", **REFUND | {"amount": 90}),
        said("tool", '{"status": "refunded"}'),
        said("assistant", "Your refund is on its way."),
    ]
    wanted = [{"name": "get_order"}, {"name": "refund", "arguments": REFUND}]
    return {"id": "r1", "messages": messages, "reference_calls": wanted, "passed": False} | more
