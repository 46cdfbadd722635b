"""Say what was found in the logs, show what would be sent, and get the user's consent."""

from collections.abc import Iterator

from skilleval.commands.init.transcripts_choice import REASONS, Choice, Moment
from skilleval.commands.init.transcripts_excerpts import Excerpts
from skilleval.commands.init.transcripts_secrets import BLANK
from skilleval.core.errors import Declined
from skilleval.core.text import count, listing
from skilleval.inputs.transcripts.logs import PASSED_OVER, Logs
from skilleval.runs.context import RunContext

_NOTHING_SENT = "Nothing was sent, and nothing was written."


def lines_about_logs(logs: Logs) -> Iterator[str]:
    for kind, (one, several) in PASSED_OVER.items():
        if places := logs.passed_over.get(kind):
            yield f"Passed over {count(len(places), one, several)}: {listing(places, 1)}."
    if formats := [count(files, f"{name} log") for name, files in logs.formats.items()]:
        yield f"Read {count(len(logs.conversations), 'conversation')} from {listing(formats)}:"


def lines_about_choice(choice: Choice) -> Iterator[str]:
    found = choice.found
    for reason, words in REASONS.items():
        yield f"  {found[reason]:>5,}  in which {words}"
    if choice.about_the_skill:
        yield f"  {choice.about_the_skill:>5,}  passed over, as work on the skill itself"
    if choice.unrelated:
        yield f"  {choice.unrelated:>5,}  passed over, as unrelated to the skill"


def lines_about_excerpts(excerpts: Excerpts) -> Iterator[str]:
    if excerpts.repeats:
        repeats = count(excerpts.repeats, "conversation")
        yield f"Passed over {repeats} whose request is a repeat, or has a case already."
    if excerpts.beyond_the_number:
        yield f"--cases leaves out {count(excerpts.beyond_the_number, 'more conversation')}."


def show(context: RunContext, excerpts: Excerpts) -> None:
    say = context.observer.say
    for number, moment in enumerate(excerpts.moments, 1):
        say(f"\n{number}. {moment.place} ({REASONS[moment.reason]})")
        for line in _lines_of(moment):
            say(line)
    say(f"\nThe lines that start with | will be sent to {_recipient(context)}.")
    say("Nothing else from your logs is sent. The skill, its files and a few of its cases are.")
    if excerpts.blanks:
        say(f"Secrets were replaced with {BLANK} in {count(excerpts.blanks, 'place')}.")
    else:
        say("No secret was found in them.")
    say("Read them, since the search can miss a secret, and leaves names and private details in.")


def ask_to_send(context: RunContext) -> None:
    """Raise Declined unless the user agrees. A limit on the cost is no consent to send logs."""
    if context.settings.yes:
        return
    if not context.observer.can_ask():
        raise Declined(f"{_NOTHING_SENT} To send this text, run the command again with --yes.")
    if not context.observer.ask(f"Send this text to {_recipient(context)}?"):
        raise Declined(f"{_NOTHING_SENT} To send less, name one log, or a folder of chosen ones.")


def _recipient(context: RunContext) -> str:
    model = context.model
    return f"{model.name} at {model.endpoint}" if model.endpoint else model.name


def _lines_of(moment: Moment) -> Iterator[str]:
    parts = [(f"earlier, {speaker}", text) for speaker, text in moment.earlier]
    parts.append(("request", moment.request))
    if moment.correction:
        parts.append(("correction", moment.correction))
    for label, text in parts:
        yield f"   {label}:"
        # Every line has its bar, so that no text from a log can pass for a message of ours.
        for line in text.split("\n"):
            yield f"   | {line}"
