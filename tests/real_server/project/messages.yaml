format: 1
name: messages
version: 1
description: Model-written. The skill desks.yaml lacks the rule that lost things go to CEDAR.
system: Name the desk for this message, AMBER, BIRCH or CEDAR. Reply with that one word.
metrics:
  desk: {type: contains}
cases:
  - {id: pay1, input: "My card was charged twice.", expected: AMBER}
  - {id: time1, input: "When is the first ferry?", expected: BIRCH}
  - {id: lost1, input: "I left my umbrella on board.", expected: CEDAR}
  - {id: pay2, input: "Can I pay in cash?", expected: AMBER}
  - {id: time2, input: "Is there a late sailing on Friday?", expected: BIRCH}
  - {id: lost2, input: "Has anyone found a red scarf?", expected: CEDAR}
  - {id: pay3, input: "I need a receipt for my payment.", expected: AMBER}
  - {id: time3, input: "Where is the winter timetable?", expected: BIRCH}
  - {id: lost3, input: "I lost my keys on the deck.", expected: CEDAR}
  - {id: pay4, input: "When will my refund arrive?", expected: AMBER}
  - {id: time4, input: "What time is the last boat?", expected: BIRCH}
  - {id: lost4, input: "My son forgot his teddy bear.", expected: CEDAR}
  - {id: pay5, input: "My payment was declined.", expected: AMBER}
  - {id: time5, input: "How often do you sail on Sundays?", expected: BIRCH}
  - {id: lost5, input: "I cannot find my backpack.", expected: CEDAR}
  - {id: pay6, input: "Do you take credit cards?", expected: AMBER}
  - {id: time6, input: "Has the timetable changed?", expected: BIRCH}
  - {id: lost6, input: "I dropped a glove in the lounge.", expected: CEDAR}
  - {id: pay7, input: "The invoice shows the wrong sum.", expected: AMBER}
  - {id: time7, input: "When does the noon boat arrive?", expected: BIRCH}
  - {id: lost7, input: "Did someone hand in a phone?", expected: CEDAR}
  - {id: pay8, input: "I paid too much for my ticket.", expected: AMBER}
  - {id: time8, input: "Do you sail on New Year's Day?", expected: BIRCH}
  - {id: lost8, input: "I left my coat on a seat.", expected: CEDAR}
  - {id: pay9, input: "Can I pay by bank transfer?", expected: AMBER}
  - {id: time9, input: "When is the next departure?", expected: BIRCH}
  - {id: lost9, input: "My glasses have gone missing.", expected: CEDAR}
  - {id: pay10, input: "Why was I charged a fee?", expected: AMBER}
  - {id: time10, input: "When does the summer schedule start?", expected: BIRCH}
  - {id: lost10, input: "I forgot a book in the cafe.", expected: CEDAR}
