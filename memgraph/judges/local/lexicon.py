"""Closed classes of words: the people around a user, and the words that frame what is said."""


def _groups(text: str) -> dict[str, str]:
    """Each word to the first of its slash-separated group."""
    return {word: group.split("/")[0] for group in text.split() for word in group.split("/")}


OTHERS = _groups(
    """mother/mum/mom/mummy/mommy father/dad/daddy/papa parents wife husband/hubby partner/spouse girlfriend
    boyfriend fiance/fiancé/fiancee/fiancée ex son/sons/boy daughter/daughters/girl child/children/kid/kids baby
    toddler twins eldest/oldest youngest brother/brothers sister/sisters/sis grandmother/grandma/granny/gran/nan/nana
    grandfather/grandpa/grandad/granddad grandparents grandson granddaughter aunt/auntie uncle cousin niece nephew
    mother-in-law father-in-law sister-in-law brother-in-law son-in-law daughter-in-law in-laws
    stepson stepdaughter stepmother stepfather friend/friends/mate/buddy colleague/colleagues/coworker
    boss/manager/supervisor assistant neighbour/neighbor flatmate/roommate/housemate landlord/landlady tenant
    doctor/gp dentist therapist teacher/tutor coach/trainer accountant lawyer/solicitor client/customer
    dog/dogs/puppy cat/cats/kitten rabbit parrot horse hamster tortoise
    妈妈/老妈/母亲/妈 爸爸/老爸/父亲/爸 父母/爸妈 妻子/老婆/太太/媳妇 丈夫/老公/先生 爱人/对象/伴侣
    女朋友/女友 男朋友/男友 儿子 女儿/闺女 孩子/小孩/宝宝/娃 老大 老二 哥哥/哥 姐姐/姐 弟弟/弟 妹妹/妹
    爷爷/祖父 奶奶/祖母 外公/姥爷 外婆/姥姥 孙子 孙女 婆婆 公公 岳父/老丈人 岳母/丈母娘 舅舅/舅 舅妈 叔叔/叔
    姑姑/姑妈/姑 阿姨/小姨/姨妈 表哥 表姐 表弟 表妹 堂哥 堂姐 堂弟 堂妹 嫂子 姐夫 侄子 侄女 外甥 朋友/好友 闺蜜
    同事 同学 室友/舍友 邻居 房东 老板/领导/上司/主管/经理 助理 导师 老师 教练 医生 客户 猫/猫咪 狗/狗狗"""
)
# People have many of these, so "my friend" need not be the same one twice.
SEVERAL = frozenset(
    {"friend", "colleague", "cousin", "neighbour", "client", "flatmate", "朋友", "同事", "同学", "邻居", "客户", "室友"}
)
_CLASSES = {
    word: f"<{name}>"
    for name, words in {
        "liking": """like likes love loves enjoy enjoys adore adores prefer prefers fond fan keen favourite favorite
            obsessed hooked crazy partial passionate 喜欢 喜歡 爱 愛 偏爱 偏好 钟爱 热爱 迷上 中意 酷爱""",
        "disliking": """hate hates dislike dislikes disliked detest loathe despise avoid avoids
            讨厌 討厭 反感 厌恶 烦""",
        "habit": """always usually often every each daily weekly monthly normally typically generally regularly
            mostly rarely seldom 每 一直 平时 通常 一般 经常 总是 习惯 向来 一向 从小 常年 固定 默认""",
        "moment": """today tonight currently moment momentarily 今天 今晚 刚才 刚刚 正在 这会 此刻 暂时 马上""",
        "weekday": """monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays
            fridays saturdays sundays weekends weekdays""",
        "month": "january february march april june july august september october november december",
        "period": "day days week weeks month months year years weekend summer winter spring autumn 年 月 周 星期",
        "number": "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred",
        "past": """bought went got took made met won ran sold built began came found gave grew left lost paid
            spent taught wrote flew drove broke became quit saw""",
    }.items()
    for word in words.split()
} | dict.fromkeys(OTHERS, "<person>")


def word_class(word: str) -> str | None:
    return _CLASSES.get(word)
