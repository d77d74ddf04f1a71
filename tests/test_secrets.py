import json
import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.embeddings import DeterministicFakeEmbedding
from writing import Verbatim, agreeable, dump, finding, found, say, texts

from memgraph import Memory, Policy
from memgraph.language.secrets import REMOVED, redact

PASSWORD = "plum-Kettle-4471"
# Keys are joined here so that no scanner takes this file for a leak.
SECRETS = [
    ("My password is {}.", "hunter2"),
    ("my password's {}", "swordfish"),
    ("The wifi password is {}, by the way", "correct horse battery staple"),
    ("Password: {}", "tr0ub4dor&3"),
    ("The password for the router at home is {}", "marmalade"),
    ("The password to the safe is {}", "marmalade"),
    ("I changed my password to {}", "Blue!Heron9"),
    ("I set the passphrase to “{}”", "owls fly at dusk"),
    ("{} is my password", "k9!Lmq22"),
    ("Use {} as the password", "Zebra_77x"),
    ("log in with username ana and password {}", "s3cr3t!"),
    ("user: ana, pass: {}", "lemonade"),
    ("pw {}", "Xk29-aa"),
    ("My login is ana / {}", "Heron!42"),
    ("My PIN is {}", "4471"),
    ("My PIN is {}", "1987"),
    ("my pin is {}", "2019"),
    ("The pin for my debit card is {}.", "0 4 4 2"),
    ("The door code is {}", "5521#"),
    ("My garage code is {}.", "7731"),
    ("The combination to my bike lock is {}", "12-34-56"),
    ("The code for the front door is {} and it sticks", "2019"),
    ("My safe opens with {}.", "904417"),
    ("我家门锁是 {}", "668899"),
    ("保险柜改成了{}，记一下", "4471"),
    ("I log in to the bank with {}", "priya88 / Tr0ub4dor!x"),
    ("Sign in as ana@example.org and {}.", "Heron!42"),
    ("我用 {} 登录网银", "priya88/Tr0ub4dor"),
    ("My password? It's {}", "pumpkin99"),
    ("Here is my password:\n{}", "Gl4cier-moth"),
    ("DB_PASSWORD={}", "marmalade"),
    ("export STRIPE_SECRET_KEY={}", "abcd1234efgh"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ('{{"api_key": "{}"}}', "a1b2c3d4"),
    ("my token is {}", "9f8e7d6c5b4a"),
    ("use {} for the calls", "sk-" + "proj-a1B2c3D4e5F6g7H8i9"),
    ("clone with {}", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2"),
    ("it is {}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("try {}", "q7Rt2LmX9vBn4KpZ8sWd3HyC6fJg1TaE"),
    ("Authorization: Bearer {}", "abc.def-123456789"),
    ("postgres://ana:{}@db.example.org/app", "marmalade"),
    ("redis://:{}@cache.example.org", "marmalade"),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA"),
    ("Charge {} please", "4111 1111 1111 1111"),
    ("Charge {} please", "5500-0000-0000-0004"),
    ("My card is {}", "1234567812345678"),
    ("expiry 04/29, CVV {}", "737"),
    ("My SSN is {}", "078-05-1120"),
    ("My seed phrase is {}", "apple river stone cloud maple tiger"),
    ("我的密码是{}", "839201"),
    ("我的银行卡密码是{}。", "199203"),
    ("密码：{}", "abc12345"),
    ("WiFi密码{}，别告诉别人", "hello2024"),
    ("我把邮箱密码改成了{}", "Qw!23456"),
    ("支付密码设置为{}", "八三九二零一"),
    ("口令是{}", "芝麻开门"),
    ("{}是我的密码", "zx98765"),
    ("验证码 {}", "482913"),
    ("我的密碼是{}", "tiger888"),
    ("卡号{}", "6222020200112233445"),
    ("身份证号是{}", "11010519491231002X"),
    ("API密钥为{}", "ab12cd34ef56"),
]
HARMLESS = [
    "My password manager is 1Password.",
    "I keep my passwords in KeePassXC.",
    "I forgot my password again.",
    "My password is too short.",
    "I changed my password in 2023.",
    "I rotate my password every 90 days.",
    "How do I reset my password?",
    "Never ask me for my password.",
    "Never send my password to anyone.",
    "Our password policy is 12 characters.",
    "I pin my dependencies to 3.11.2.",
    "The token limit is 4096.",
    "I gave her a token of thanks in 1998.",
    "My credentials are in nursing.",
    "My login is slow on Mondays.",
    "My secret is patience.",
    "The spare key is with the neighbour at number 12.",
    "My phone number is +44 7700 900123.",
    "My order number is 1700000000004.",
    "My locker is 14 and my postcode is 9000.",
    "The commit is 3f786850e387550fdab836ed7e6dc881de23001b.",
    "I use scikit-learn-intelex-extension at work.",
    "I have a bus pass: it is valid until May.",
    "My passport expires in 2031.",
    "My locker number is 2214 and my employee id is 88213.",
    "My zip code is 94110 and my area code is 415.",
    "My door number is 1204.",
    "I log in with Google / GitHub.",
    "I sign in with ana@example.org and ana2@example.org.",
    "The API key lives in the STRIPE_SECRET_KEY env var.",
    "The password is read from DB_ADMIN_PASSWORD.",
    "api_key = os.environ['WEATHER_KEY']",
    "password: ${DB_PASS}",
    "My SSH key is ~/.ssh/id_ed25519",
    "The API key expires on 2027/03/01.",
    "To change your password: https://example.org/account/password/change",
    "I forgot my password and opened ticket 58213.",
    "My order number is 4111111111111111.",
    "我上次改密码是2026年3月5日",
    "我家门锁是2019年装的。",
    "我的邮编是310000，储物柜是2214。",
    "我忘记密码了。",
    "密码学是我的专业。",
    "我用的密码管理器是Bitwarden。",
    "我的密码是多少？",
    "别问我要密码。",
    "我的工号是A1027。",
    "我的手机号是13800138000。",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_removed(template, secret):
    cleaned = redact(template.format(secret))
    assert REMOVED in cleaned
    assert not any(part in cleaned.replace(REMOVED, "") for part in secret.split())
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_the_model_clears_no_secret_that_a_pattern_finds(template, secret, store):
    judge = Verbatim()
    Memory(judge=judge, store=store, embeddings=None).write("ana", template.format(secret))
    assert not any(secret in turn.text for conversation in judge.seen for turn in conversation.turns)


def test_the_words_around_a_secret_survive():
    assert redact(f"My password is {PASSWORD} and I like tea.") == f"My password is {REMOVED} and I like tea."
    assert redact("I get an error when I pay with 4111 1111 1111 1111") == f"I get an error when I pay with {REMOVED}"
    assert redact("密码是839201，我住在成都") == f"密码是{REMOVED}，我住在成都"


def test_a_secret_said_twice_or_in_answer_to_a_question_is_removed():
    assert PASSWORD not in redact(f"My password is {PASSWORD}. Yes, {PASSWORD}!")
    assert redact(f"It's {PASSWORD}", after="What is your password?") == f"It's {REMOVED}"
    assert redact("839201", after="请告诉我验证码") == REMOVED
    assert redact("A1027", after="What is your staff number?") == "A1027"


@given(st.text("abcdefghijkXYZ0123456789!#$%&*+-_@", min_size=6, max_size=40))
def test_any_named_password_is_removed(password):
    assert password not in redact(f"Hello. My password is {password} and that is all.")


def test_a_megabyte_of_near_misses_is_read():
    """Quadratic work on any of these would not finish."""
    units = ["password ", "pin-", "1", "1234 ", "a", "aB1", "://a:", "eyJaaaaaaaaa.", "密码是", "sk-", " "]
    text = "\n".join(unit * (100_000 // len(unit)) for unit in units)
    assert redact(f"{text}\nMy password is {PASSWORD}").endswith(f"My password is {REMOVED}")


class Recording(DeterministicFakeEmbedding):
    seen: list[str]

    def embed_documents(self, texts):
        self.seen += texts
        return super().embed_documents(texts)


@pytest.mark.parametrize("judge", ["local", "chat", "failing"])
def test_a_secret_reaches_nothing(judge, store, loopback, caplog):
    caplog.set_level(logging.DEBUG, "memgraph")
    if judge == "chat":
        loopback.answer = agreeable()
    embeddings = Recording(size=8, seen=[])
    model = None if judge == "local" else loopback.model()
    memory = Memory(model, store=store, embeddings=embeddings, policy=Policy(keep_episodes=True))
    result = memory.write(
        "ana",
        [
            ("user", f"I deploy on Tuesdays; my database password is {PASSWORD}"),
            ("ai", f"Got it: {PASSWORD}. Shall I use it?"),
            ("user", f"Remember that my password is {PASSWORD}"),
            ("ai", "And the password for staging?"),
            ("user", PASSWORD),
        ],
    )
    assert result.decisions
    seen = [dump(store), json.dumps([result.to_dict(), loopback.requests, embeddings.seen]), caplog.text]
    assert not any("Kettle" in text for text in seen)


@pytest.mark.parametrize("judge", ["local", "chat", "own"])
@pytest.mark.parametrize(
    "message",
    [
        "My card expires in May 2029.",
        "The API key lives in the STRIPE_SECRET_KEY env var.",
        "I keep my dotfiles in ~/.config/chezmoi.",
        "My home server is at 192.168.4.17.",
        "我们店的优惠口令是SPRING20",
        "The fix is in 3f786850e387550fdab836ed7e6dc881de23001b.",
        "The tracking number for my laptop is 1Z84E7W20391746258.",
    ],
)
def test_an_identifier_a_path_a_date_or_a_variable_is_no_secret(message, judge, store, loopback):
    loopback.answer = agreeable()
    options = {"local": {}, "chat": {"model": loopback.model()}, "own": {"judge": Verbatim()}}[judge]
    memory = Memory(**options, store=store, embeddings=None, policy=Policy(keep_episodes=True))
    assert REMOVED not in str(say(memory, message))
    assert texts(memory).count(message) == 2 or (judge == "local" and message in texts(memory))


@pytest.mark.parametrize("secret", ["5190", "heron lake"])
def test_a_secret_that_the_chat_model_marks_is_stored_nowhere(secret, store, loopback, caplog, monkeypatch):
    monkeypatch.setattr("memgraph.judges.local.screening.suspects_in", lambda *_: [])  # only the chat model can
    caplog.set_level(logging.DEBUG, "memgraph")
    embeddings = Recording(size=8, seen=[])
    memory = Memory(loopback.model(), store=store, embeddings=embeddings, policy=Policy(keep_episodes=True))
    message = f"Our cleaner comes on Fridays and gets in with {secret}"
    history = [("user", message), ("ai", f"I will pass {secret} on.")]
    loopback.script += [
        found(
            finding(message, "The cleaner comes on Fridays", about=["cleaner", secret], cues=[secret], reason=secret),
            finding(f"gets in with {secret}"),
            finding(f"I will pass {secret} on", message=2, kind="agreement"),
            finding(secret, verdict="secret"),
        ),
        found(),
    ]
    result = memory.write("ana", history)
    memory.write("ana", [*history, ("user", "Thanks!")])
    assert secret in str(loopback.requests[0]) and "The cleaner comes on Fridays" in texts(memory)
    places = [dump(store), str(result), str(embeddings.seen), str(loopback.requests[1:]), caplog.text]
    assert not any(re.search(rf"\b{secret}\b", place) for place in places)


def test_what_turns_out_to_be_a_secret_leaves_the_store(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None, policy=Policy(keep_episodes=True))
    history = [("user", "My lucky number is 4821. I keep bees."), ("ai", "Nice.")]
    loopback.script += [found(finding("My lucky number is 4821"), finding("I keep bees"))]
    loopback.script += [found(finding("4821", verdict="secret"))]
    memory.write("ana", history)
    memory.write("ana", [*history, ("user", "It also opens my phone, as code4821 does my laptop")])
    assert "I keep bees" in texts(memory) and "4821" not in " ".join(texts(memory))
    assert "is 4821" not in dump(store)
