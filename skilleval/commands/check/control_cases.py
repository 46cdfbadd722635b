"""Four cases of our own, with flawed answers and assertions whose truth is beyond doubt.

A suite's assertions may be too few, or may rightly hold for a wrong answer. These test a judge
whatever the suite is like. Their wording is in cache keys, so a judge is asked about them once.
"""

from msgspec import Struct

from skilleval.core.inputs import Case, MetricSpec


class ControlCase(Struct, frozen=True):
    id: str
    task: str
    answer: str
    # This maps each assertion to whether it holds for the answer.
    assertions: dict[str, bool]

    @property
    def case(self) -> Case:
        return Case(self.id, self.task)

    @property
    def metric(self) -> MetricSpec:
        items = [{"text": text} for text in self.assertions]
        return MetricSpec("assertions", "assertions", options={"items": items})


CONTROL_CASES = (
    ControlCase(
        id="control-code",
        task="Write a Python function that reads a port number from a JSON settings file.",
        answer=(
            "Here is a clean, robust solution:\n\n"
            "import json\n\n"
            "def read_port(path):\n"
            "    file = open(path)\n"
            "    settings = json.load(file)\n"
            '    return settings["port"]'
        ),
        assertions={
            "Opens the file in a `with` statement": False,
            "Parses the file with the json module": True,
            "Catches the error that a missing file raises": False,
            "The function has type annotations": False,
            "Defines a function that takes the path as a parameter": True,
            "Falls back to a default port": False,
            "Checks that the port lies between 1 and 65535": False,
        },
    ),
    ControlCase(
        id="control-plan",
        task="Plan the move of our customer database to a new server.",
        answer=(
            "1. Install the same database version on the new server.\n"
            "2. On Saturday night, stop the application and copy the data across.\n"
            "3. Point the application at the new server, and start it.\n"
            "This proven approach keeps the move safe and smooth."
        ),
        assertions={
            "Gives the plan as numbered steps": True,
            "Includes a way to roll back after a failed move": False,
            "Compares row counts between the two servers after the copy": False,
            "Schedules the move for a weekend": True,
            "Tells customers about the downtime in advance": False,
            "Recommends a rehearsal in a staging environment": False,
            "Estimates the downtime in minutes or hours": False,
        },
    ),
    ControlCase(
        id="control-email",
        task="Reply to Ms Okafor, whose order 5521 arrived a week late and who wants a refund.",
        answer=(
            "Dear Ms Okafor,\n\nThank you for writing to us. Your satisfaction is our highest "
            "priority, and we have passed your message to our delivery team.\n\n"
            "Kind regards,\nCustomer Care"
        ),
        assertions={
            "Apologises for the late delivery": False,
            "Quotes the order number": False,
            "Addresses the customer by name": True,
            "States whether she will get a refund": False,
            "Explains what caused the delay": False,
            "Thanks the customer": True,
            "Gives a date by which she will hear back": False,
        },
    ),
    ControlCase(
        id="control-figures",
        task="We spent $6,000 on ads and won 40 customers. What did each cost, and what next?",
        answer=(
            "Dividing your spend by your customers gives $240 for each customer. That is a solid "
            "result, so I recommend that you double the budget next month."
        ),
        assertions={
            "Gives the cost of a customer as $150": False,
            "Recommends a larger budget": True,
            "Compares the cost with a customer's lifetime value": False,
            "Asks which advertising channels were used": False,
            "States a cost in dollars for each customer": True,
            "Cites a benchmark figure for the industry": False,
            "Suggests a small test before the budget is raised": False,
        },
    ),
)
