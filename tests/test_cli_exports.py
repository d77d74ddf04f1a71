"""Other products' conversations, in their documented shapes."""

import json
import zipfile
from pathlib import Path

import pytest
from commandline import cli_fixture  # noqa: F401

from memgraph.cli import logfile

PEANUTS, EDITED_AWAY, HOME = "I'm allergic to peanuts.", "I'm allergic to kiwis.", "I live in Ghent."


def node(name, parent, role, content, **more):
    message = {"id": name, "author": {"role": role}, "create_time": 1709285400.5, "content": content, **more}
    return name, {"id": name, "parent": parent, "message": message}


def text(*parts):
    return {"content_type": "multimodal_text", "parts": list(parts)}


CHATGPT = {
    "conversation_id": "chat-1",
    "create_time": 1709285400.0,
    "current_node": "e",
    "mapping": dict(
        [
            ("root", {"id": "root", "parent": None, "message": None}),
            node("a", "root", "user", {"content_type": "user_editable_context", "user_profile": "I live in Oslo."}),
            node("b", "a", "user", text({"content_type": "image_asset_pointer"}, PEANUTS)),
            node("c", "b", "assistant", {"content_type": "code", "text": "search()"}, recipient="browser"),
            node("d", "c", "assistant", text("Noted.")),
            node("e", "d", "user", text({"content_type": "audio_transcription", "text": HOME})),
            node("x", "a", "user", text(EDITED_AWAY)),
        ]
    ),
}


def claude(name, parent, sender, content, minute):
    return {"uuid": name, "parent_message_uuid": parent, "sender": sender, "text": "", "content": content} | {
        "created_at": f"2024-03-01T09:{minute}:00.000000Z"
    }


CLAUDE = {
    "uuid": "chat-1",
    "chat_messages": [
        claude("x", "0", "human", [{"type": "text", "text": EDITED_AWAY}], 30),
        claude("a", "0", "human", [{"type": "text", "text": PEANUTS}], 31),
        claude("b", "a", "assistant", [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use"}], 32),
        claude("c", "b", "human", [{"type": "text", "text": HOME}], 33),
    ],
}
UNDATED = {
    "sharegpt": [
        {
            "id": "chat-1",
            "conversations": [
                {"from": "system", "value": "Be kind."},
                {"from": "human", "value": PEANUTS},
                {"from": "gpt", "value": "Noted."},
                {"from": "human", "value": HOME},
            ],
        }
    ],
    "responses": {
        "object": "list",
        "data": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": PEANUTS}]},
            {"type": "web_search_call", "id": "ws_1", "status": "completed"},
            {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": EDITED_AWAY}]},
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": HOME}]},
        ],
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"inlineData": {"data": "AAAA"}}, {"text": PEANUTS}]},
            {"role": "model", "parts": [{"functionCall": {"name": "look"}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"said": EDITED_AWAY}}}]},
            {"role": "user", "parts": [{"text": HOME}]},
        ]
    },
    "bedrock": {
        "messages": [
            {"role": "user", "content": [{"text": PEANUTS}]},
            {"role": "user", "content": [{"toolResult": {"content": [{"text": EDITED_AWAY}]}}]},
            {"role": "user", "content": [{"text": HOME}]},
        ]
    },
    "a thread with a summary": {
        "values": {
            "messages": [
                {"type": "human", "content": EDITED_AWAY, "additional_kwargs": {"lc_source": "summarization"}},
                {"type": "human", "content": PEANUTS},
                {"type": "human", "content": HOME},
            ]
        }
    },
}


def written(cli, name):
    remarks = cli("write", name, "--user", "ana").stderr
    records = cli.json("list", "--user", "ana")
    assert [record["text"] for record in records] == [PEANUTS, "home: Ghent"]
    assert "with no speech" in remarks
    return records


@pytest.mark.parametrize("form", ["json", "zip", "streamed"])
@pytest.mark.parametrize("chat", [CHATGPT, CLAUDE], ids=["chatgpt", "claude"])
def test_an_export_gives_the_branch_last_seen_with_its_thread_and_date(chat, form, cli, monkeypatch):
    Path("conversations.json").write_text(json.dumps([chat], indent=1), "utf-8-sig")
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.write("conversations.json", "data/conversations.json")
    if form == "streamed":
        monkeypatch.setattr(logfile, "_STREAMED_BYTES", 0)
    [source] = written(cli, "export.zip" if form == "zip" else "conversations.json")[0]["sources"]
    assert (source["thread_id"], source["at"][:10]) == ("chat-1", "2024-03-01")


@pytest.mark.parametrize("name", UNDATED)
def test_other_shapes_give_their_speech_and_skip_the_rest(name, cli):
    Path("log.json").write_text(json.dumps(UNDATED[name]))
    written(cli, "log.json")


def test_a_cut_or_foreign_zip_is_refused_before_anything_is_written(cli):
    for member, cause in (("conversations.json", "cut short"), ("photos.json", "no conversations.json")):
        with zipfile.ZipFile("export.zip", "w") as archive:
            archive.writestr(member, json.dumps([CHATGPT, CHATGPT])[:-200])
        assert cause in cli("write", "export.zip", "--user", "ana", code=2).stderr
    assert not Path("memgraph.db").exists()


def test_one_page_of_mem0s_results_says_what_is_missing(cli):
    Path("mem0.json").write_text(json.dumps({"count": 250, "results": [{"id": "1", "memory": "Keeps bees"}]}))
    assert "249 are missing" in cli("import", "mem0.json", "--from", "mem0", "--user", "ana", code=2).stderr
