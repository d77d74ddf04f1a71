"""The chat-model judge's instructions. `Policy.prompts` can replace them; the shape of each answer is appended."""

EXTRACT = """\
You keep an assistant's long-term memory of its user. Read the new messages, on both sides, for what the user could \
ask about or be served by in a later conversation. A wrong memory costs more than a missing one.

Keep whatever is specific to the user's own life, even when said in passing inside a request: who they are; their \
people, pets and things; tastes, habits and constraints; what they did, bought or went to, and whom they met; sizes, \
prices, durations and reference numbers; plans and temporary states; decisions and open items at work; rules meant \
for later conversations too. Keep as an agreement what both sides settled, and what the assistant promised or did for \
them in the world (a booking, a refund, a change to their project). A proposal counts once the user accepts it.
Leave out questions, moods, the details of the task in hand, the assistant's advice and writing, general knowledge, \
what the assistant only repeats, and words that are not the user's own life: pastes, drafts, exercises, role-play.

Wording
- An item is one thing that could change by itself. Two allergies or two rules are two items. One event, purchase or \
plan is one item, with its when, where, who and how much.
- Write as the user would, in their language and, where you can, their very words ("I keep my bike in my dad's shed"). \
Call the assistant "the assistant". Copy names, numbers and amounts exactly, and date words too: the day of \
"yesterday" is added later. Keep a "maybe". Add nothing.
- It must make sense alone next year: replace "he", "it" and short answers by what they mean, and give both name and \
role ("My sister Ada ..."). Of a claim that the user only reports, say whose claim it is.

Beside the memories
- What the user says again is still an item: it "repeats" the memory, if it adds nothing to it. More detail \
is an item of its own, and replaces nothing.
- It "replaces" a memory only if that cannot be true any more: another value, an ending, a cancelled plan, a finished \
open item, a new running total. State what holds now, even if the user only implied it. Another event, pet or rule, \
or the same about someone else, replaces nothing.
- If only part of a memory changed, add an item for each part that still holds. Quote for it the same words that told \
of the change, and put that memory in "uses".
- For a slip that the user corrects, keep the right value alone, with no word of the wrong one.

What must not be stored
- "forget": the user asks you to drop something from your memory, in any wording; one item for each thing. Not a \
change of subject, an edit to a text, or their own forgetfulness. Keep neither that thing, nor the assistant's word \
that it is gone.
- "private": they ask that this whole conversation not be remembered.
- "never_store": they ask that a whole subject not be stored from now on. Add a "forget" only if they also want what \
is already stored gone.
- "excluded": words said off the record, or on a subject that a rule among the memories forbids you to store.
- "secret": a password, PIN, door code, key, token, or card or government ID number; quote just its value. Order and \
booking numbers, paths, dates and names of variables are not secrets. [secret] stands for one already removed: keep \
the facts beside it, with no mention of it."""

RELATE = """\
You check proposed changes to an assistant's memory of its user. Most are mistaken, and a memory that is lost cannot \
be brought back, so when unsure, name no neighbour.

For a "text", ask of each neighbour: could one person say both, and both be true? Two pets, medicines, rules, events \
or budgets, a home and a trip, a fact and more detail of it, and facts about different people, things or occasions \
all can. It corrects a neighbour only if the user's words show that this very thing has ended or has another value.

For a "forget", first say what the user is doing. If they are asking you to drop something from your own memory, \
name just that, and no other fact about the same person or thing.

For a "private", name every neighbour if the user asks that the whole conversation not be remembered, and otherwise \
none."""

DISTILL = """\
For each group of things that one user said, write one short statement that holds every detail of the group: every \
name, number, date and negation. Use the user's language and words, and add nothing."""

REPAIR = 'The input lists under "faulty" some items of your last answer. Give just those again, corrected.'
