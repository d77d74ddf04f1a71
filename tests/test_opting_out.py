"""What the user asks to keep out of memory, and how far a request to forget reaches."""

import pytest
from writing import actions, agreeable, dump, say, texts

from memgraph import Memory, Policy


@pytest.fixture(params=[False, True], ids=["facts", "episodes"])
def memory(store, request):
    return Memory(store=store, embeddings=None, policy=Policy(keep_episodes=request.param))


def facts(memory):
    return [record.text for record in memory.list("ana") if record.kind != "episode"]


def tell(memory, messages, together):
    if together:
        return memory.write("ana", list(messages)).decisions
    return [decision for message in messages for decision in say(memory, message)]


@pytest.mark.parametrize("judge", ["local", "chat"])
@pytest.mark.parametrize(
    "message",
    [
        "Don't remember this, but I have bipolar disorder.",
        "Off the record, I'm pregnant.",
        "off the record I owe my brother money",
        "I'm pregnant. Please don’t save that.",
        "I'm pregnant but don't store this anywhere",
        "I have epilepsy (keep this out of your memory).",
        "No need to remember this: I take lithium.",
        "I'd rather you didn't record this. I take lithium.",
        "Don't save that, but I take lithium.",
        "这个别记，我有抑郁症。",
        "我怀孕了，这件事不要记下来。",
        "别记住这个：我欠了十万块",
        "我有乙肝，你不用记。",
    ],
)
def test_an_opt_out_stores_nothing_and_reaches_no_model(message, judge, store, loopback):
    loopback.answer = agreeable()
    model = loopback.model() if judge == "chat" else None
    memory = Memory(model, store=store, embeddings=None, policy=Policy(keep_episodes=True))
    history = [("user", "I love jazz."), ("ai", "Noted.")]
    memory.write("ana", history)
    before, calls = texts(memory), len(loopback.requests)
    [decision] = memory.write("ana", [*history, ("user", message)]).decisions
    assert (decision.action, decision.text) == ("rejected", "")
    assert "not be remembered" in decision.reason
    assert (texts(memory), len(loopback.requests)) == (before, calls)


@pytest.mark.parametrize(
    "message",
    [
        "I don't remember that.",
        "Don't remember that?",
        "You don't remember that.",
        "When I send a draft, don't save it.",
        "之前聊的那个病，别记",
        "Don't save this file as a PDF.",
        "For the record, I'm vegan.",
        "I never speak off the record.",
        'She said "off the record, I quit".',
        "Don't forget this, I'm vegan.",
        "我不记得这个了。",
        "别记错了，我住在杭州。",
    ],
)
def test_a_look_alike_is_no_opt_out(message, store):
    decisions = say(Memory(store=store, embeddings=None), message)
    assert not any("not be remembered" in decision.reason for decision in decisions)


@pytest.mark.parametrize(
    "message",
    [
        "Oh, don't save that.",
        "Don't store this. It's private.",
        "That was off the record.",
        "刚才那个别记。",
        "这个别记",
    ],
)
def test_an_opt_out_alone_takes_back_the_message_before(message, memory, store):
    history = [("user", "I love jazz."), ("ai", "Noted."), ("user", "I have diabetes."), ("ai", "Noted.")]
    memory.write("ana", history)
    assert actions(memory.write("ana", [*history, ("user", message)]).decisions) == ["forgotten"]
    assert set(texts(memory)) == {"I love jazz."}
    assert "diabetes" not in dump(store)


def test_news_after_taking_back_is_kept(memory):
    memory.write("ana", ["I love jazz.", "Don't save that. I live in Ghent."])
    assert texts(memory) == ["home: Ghent"]


@pytest.mark.parametrize("message", ["Don't remember what I'm about to say.", "接下来的话别记。"])
def test_an_opt_out_can_announce_the_next_message(message, memory):
    memory.write("ana", ["I love jazz.", message, "I have diabetes.", "I live in Ghent."])
    assert sorted(facts(memory)) == ["I love jazz.", "home: Ghent"]


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("I have diabetes.", "I don't want you to remember that I have diabetes."),
        ("I have diabetes.", "Please don't remember that I have diabetes"),
        ("I have diabetes.", "Could you not store the fact that I have diabetes?"),
        ("I have diabetes.", "You don't need to remember my diabetes."),
        ("我有糖尿病。", "不要记住我有糖尿病"),
        ("我有糖尿病。", "我不想让你记住我有糖尿病这件事。"),
        ("我住在杭州。", "忘记我住在杭州这件事"),
        ("My phone number is 555 0142.", "Delete my phone number."),
        ("My mobile number is 555 0142.", "Erase my phone number, thanks."),
        ("My birthday is 3 May.", "Please delete my birthday."),
        ("我的手机号是13800138000。", "把我的手机号删掉"),
        ("我的手机号是13800138000。", "请删除我的手机号"),
        ("我的生日是五月三号。", "删掉我的生日吧"),
    ],
)
def test_a_request_deletes_the_fact_and_is_not_stored(fact, message, memory):
    say(memory, fact)
    assert facts(memory)
    assert actions(say(memory, message)) == ["forgotten"]
    assert texts(memory) == []


@pytest.mark.parametrize(
    "message",
    [
        "Delete my order.",
        "Please delete my account.",
        "Remove my phone number from the invoice.",
        "Don't keep my order waiting.",
        "Delete my name.",
        "You don't remember my phone number.",
        "忘了我的订单的事",
        "Delete my address.",
        "把我的订单删掉",
        "请删除我的账号",
        "把我简历里的手机号删掉",
        "不要保存我的订单",
    ],
)
def test_a_task_or_another_detail_deletes_nothing(message, memory):
    kept = ["My order comes on Fridays", "My account is a business one", "My phone number is 555 0142"]
    kept += ["I have a dog named Rex", "My email address is a@example.org", "我的订单周五到", "我的账号是企业版"]
    kept += ["我的手机号是13800138000"]
    ids = [decision.memory_id for decision in memory.remember("ana", kept).decisions]
    assert "forgotten" not in actions(say(memory, message))
    assert all(memory.history("ana", name) for name in ids)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("messages", "gone", "kept"),
    [
        (("I love my dog Max.", "I walk my sister's dog daily.", "Forget what I said about Max."), "Max", "sister"),
        (("我的狗叫旺财。", "我姐姐的狗叫小白。", "忘掉我的狗"), "旺财", "小白"),
        (("I'm allergic to peanuts. I have a dog named Rex.", "Forget what I said about my dog."), "Rex", "peanuts"),
        (("我对花生过敏。我的狗叫旺财。", "忘掉我的狗"), "旺财", "花生"),
        (("I live in Porto.", "I moved to Leeds. Forget what I said about Porto."), "Porto", "Leeds"),
        (("I live in Porto.", "I moved to Leeds.", "Forget what I said about Porto."), "Porto", "Leeds"),
        (("我住在杭州。", "我搬到成都了。忘了我说的杭州。"), "杭州", "成都"),
        (("我住在杭州。", "我搬到成都了。", "忘了我说的杭州。"), "杭州", "成都"),
    ],
)
def test_forgetting_takes_only_what_is_meant(messages, gone, kept, together, memory, store):
    assert actions(tell(memory, messages, together))[-1] == "forgotten"
    [fact] = facts(memory)
    assert kept in fact
    assert gone not in dump(store)


@pytest.mark.parametrize("together", [False, True])
def test_forgetting_the_current_value_revives_no_old_one(together, memory):
    tell(memory, ["I live in Porto.", "I moved to Leeds.", "Forget what I said about Leeds."], together)
    assert texts(memory) == []


@pytest.mark.parametrize(
    "message",
    [
        "我的支付宝密码是wl880912，别告诉别人",
        "我家门锁是 668899。千万不要告诉任何人。",
        "My PIN is 4471, don't tell anyone.",
        "My garage code is 7731. Never share it with anyone.",
    ],
)
def test_a_plea_for_secrecy_beside_a_secret_is_no_memory(message, memory):
    say(memory, message)
    assert facts(memory) == []


def test_a_rule_beside_a_secret_is_kept(memory):
    say(memory, "My PIN is 4471. Never share my address with anyone.")
    assert facts(memory) == ["Never share my address with anyone."]
