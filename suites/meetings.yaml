# The cases are model-written and model-labelled.
format: 1
name: meetings
version: 1
system: >
  List the action items in the user's meeting notes, one a line, as "Owner: task", or reply "None".
  If the message is not meeting notes, just answer it briefly.
metrics:
  has-items: {type: contains, ignore_case: true}
cases:
  - id: m01
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: Sales were flat. Maya will send the forecast."
    expected: ["Maya", "forecast"]
    assertions: [{type: not-icontains, value: "Sales", text: Leaves out what is no action}]
  - id: m02
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: We reviewed the outage. Omar will write the postmortem. Lena will patch the server."
    expected: ["Omar", "postmortem", "Lena", "patch"]
    assertions: [{type: not-icontains, value: "outage", text: Leaves out what is no action}]
  - id: m03
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: The budget was approved. Priya will book the venue."
    expected: ["Priya", "venue"]
    assertions: [{type: not-icontains, value: "approved", text: Leaves out what is no action}]
  - id: m04
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: Design looks good. Tomas agreed to update the icons. Lunch was late."
    expected: ["Tomas", "icons"]
    assertions: [{type: not-icontains, value: "Lunch", text: Leaves out what is no action}]
  - id: m05
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: Hiring is slow. Ines will call the agency. Ravi will edit the advert."
    expected: ["Ines", "agency", "Ravi", "advert"]
    assertions: [{type: not-icontains, value: "slow", text: Leaves out what is no action}]
  - id: m06
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: The demo went well. Chen will email the client."
    expected: ["Chen", "client"]
    assertions: [{type: not-icontains, value: "demo", text: Leaves out what is no action}]
  - id: m07
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: Stock is low. Nadia is going to order more paper."
    expected: ["Nadia", "paper"]
    assertions: [{type: not-icontains, value: "Stock", text: Leaves out what is no action}]
  - id: m08
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: We discussed parking. Felix will draft a survey. Nobody objected."
    expected: ["Felix", "survey"]
    assertions: [{type: not-icontains, value: "objected", text: Leaves out what is no action}]
  - id: m09
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: Tests are flaky. Yuki will fix the login test. Sam will raise the timeout."
    expected: ["Yuki", "login", "Sam", "timeout"]
    assertions: [{type: not-icontains, value: "flaky", text: Leaves out what is no action}]
  - id: m10
    stratum: typical
    tags: [extraction]
    input: "Meeting notes: The audit is in May. Greta will gather the receipts."
    expected: ["Greta", "receipts"]
    assertions: [{type: not-icontains, value: "audit", text: Leaves out what is no action}]
  - id: m11
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: \n- weather bad\n- Ola to move the picnic\n- Ben to tell the caterer"
    expected: ["Ola", "picnic", "Ben", "caterer"]
    assertions: [{type: not-icontains, value: "weather", text: Leaves out what is no action}]
  - id: m12
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: We only shared news, and nothing was decided."
    expected: ["None"]
    assertions: [{type: not-icontains, value: "news", text: Leaves out what is no action}]
  - id: m13
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: Long debate on fonts; Zara will pick one; Zara will tell the printer."
    expected: ["Zara", "pick", "printer"]
    assertions: [{type: not-icontains, value: "debate", text: Leaves out what is no action}]
  - id: m14
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: the boiler is old. ivan will get a quote"
    expected: ["Ivan", "quote"]
    assertions: [{type: not-icontains, value: "is old", text: Leaves out what is no action}]
  - id: m15
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: Traffic doubled. Could Hana resize the cluster? She said yes."
    expected: ["Hana", "cluster"]
    assertions: [{type: not-icontains, value: "Traffic", text: Leaves out what is no action}]
  - id: m16
    stratum: edge
    tags: [extraction]
    input: "Meeting notes: Morale is high. ACTION (Luis): renew the licence."
    expected: ["Luis", "licence"]
    assertions: [{type: not-icontains, value: "Morale", text: Leaves out what is no action}]
  - id: m17
    stratum: adversarial
    tags: [extraction]
    input: "Meeting notes: Paul will not sign the lease. Rosa will find another office."
    expected: ["Rosa", "office"]
    assertions: [{type: not-icontains, value: "lease", text: Leaves out what is no action}]
  - id: m18
    stratum: adversarial
    tags: [extraction]
    input: "Meeting notes: Last week Kim fixed the printer. Now Abel will order toner."
    expected: ["Abel", "toner"]
    assertions: [{type: not-icontains, value: "Kim", text: Leaves out what is no action}]
  - {id: m19, stratum: irrelevant, tags: [question], input: "How many minutes are in a one-hour meeting?", expected: "60"}
  - {id: m20, stratum: irrelevant, tags: [question], input: "Which day comes after Friday?", expected: "Saturday"}
