format: 1
name: action-items
description: List the action items in meeting notes. Use when given notes. Not for other questions.
sections:
  method: |
    Call the action-items tool with the whole of the notes. Never guess an owner.
  output-format: |
    Reply with one line for each item, as "Owner: task". If there are none, reply "None".
executor:
  type: python
  parameters:
    type: object
    properties:
      text: {type: string, description: The meeting notes.}
    required: [text]
  function: |
    import re

    def run(text):
        promise = r"([A-Z][a-z]+) (?:will|to|agreed to|is going to) (?!not )([^.;\n]+)"
        return [{"owner": owner, "task": task} for owner, task in re.findall(promise, text)]
