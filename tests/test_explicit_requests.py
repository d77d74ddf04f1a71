"""What becomes of a request to remember or to forget, once it has been read as one."""

from writing import actions, dump, finding, found, related, say, texts

from memgraph import Memory, Policy


def test_what_is_withdrawn_in_the_same_write_is_never_stored(store):
    memory = Memory(store=store, policy=Policy(keep_episodes=True))
    memory.write("ana", ["I love jazz.", "Forget what I said about jazz."])
    assert "jazz" not in dump(store)


def test_it_can_be_said_again_after_it_was_forgotten(memory):
    memory.write("ana", ["I love jazz.", "Forget what I said about jazz.", "I love jazz."])
    assert [record.count for record in memory.list("ana")] == [1]


def test_an_imported_old_request_spares_what_was_said_later(memory):
    say(memory, "I love jazz.")
    assert actions(say(memory, "Forget what I said about jazz.", at="2020-01-01")) == ["rejected"]
    assert texts(memory) == ["I love jazz."]


def test_requests_hold_when_the_chat_model_misses_them(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding("the van is blue", verdict="fetchable"))]
    assert actions(say(memory, "Remember that the van is blue.")) == ["created"]
    loopback.script += [found(), related(same=[1])]
    assert actions(say(memory, "Forget what I said about the van.")) == ["forgotten"]
    assert texts(memory) == []


def test_the_chat_model_cannot_hold_back_what_the_user_asked_to_have_remembered(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    loopback.script += [found(finding("the van is blue", importance="trivia"))]
    assert actions(say(memory, "Remember that the van is blue.")) == ["created"]
    assert memory.list("ana")[0].expires_at is None


def test_the_chat_model_reads_freer_requests_but_cannot_invent_one(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    memory.remember("ana", ["I like jazz"])
    for message in ("Play me some jazz", "I always forget the names of jazz tunes", "I don't follow jazz news"):
        loopback.script[:] = [found(finding(message, "jazz", verdict="forget", replaces=[1])), related(same=[1])]
        assert actions(say(memory, message)) == ["rejected"]
    message = "I'd rather you didn't keep that jazz thing"
    loopback.script[:] = [found(finding(message, "jazz", verdict="forget")), related(same=[1])]
    assert actions(say(memory, message)) == ["forgotten"]


def test_a_request_to_remember_is_written_while_the_model_is_down(store, loopback):
    memory, message = Memory(loopback.model(), store=store, embeddings=None), "Remember that the van is blue."
    assert actions(memory.write("ana", message).decisions) == ["failed", "created"]
    loopback.script += [found(finding("the van is blue", "Has a blue van", repeats=[1]))]
    memory.write("ana", message)
    assert [(record.text, record.count) for record in memory.list("ana")] == [("the van is blue.", 1)]
