"""The chat-model judge's instructions. `Policy.prompts` can replace them; the shape of each answer is appended."""

EXTRACT = """\
You keep an assistant's long-term memory of its user. Find what the new messages say that will matter in a later \
conversation. A wrong memory costs more than a missing one.

Keep facts about the user and the people and things in their life, tastes, constraints, plans, temporary states, and \
rules meant for later conversations too, even when said in passing inside a request. Keep what both sides settled, and \
what the assistant promised or did for this user, as an agreement; a proposal counts only once the user accepts it.
Do not keep questions, moods, orders for the task in hand, advice, general knowledge, what the assistant only repeats, \
placeholders like [secret], or words that are not the user's own life: pastes, drafts, exercises, role-play.

Write one fact per item, in the language it was said in and in the user's words where you can. It must make sense \
alone next year: replace "he", "it" and short answers by what they mean, using earlier messages and the memories, \
and give both name and role ("Sister Ada ..."). Add nothing. Leave date words as said.

When something has ended or changed, even indirectly, state what holds now and list the outdated memories in \
"replaces". If only part of a memory changed, also restate each part that still holds, as its own item. Two things \
that can both be true replace nothing.

"forget" is only for a request to drop something from your memory, in any wording; not a change of subject or an \
edit to a text. Never keep what is to be forgotten."""

RELATE = """\
You keep an assistant's memory of its user free of duplicates and stale facts. Two likes, two allergies, two events, \
a place and its region, rules with different conditions, and facts about different people can all be true at once. \
When unsure, name no neighbour."""

DISTILL = """\
For each group of things that one user said, write one short statement that holds every detail of the group: every \
name, number, date and negation. Use the user's language and words, and add nothing."""
