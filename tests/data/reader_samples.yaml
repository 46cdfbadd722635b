# One small, valid project for each reader, with the text of each of its files. The first key of a
# project is the path that a user would name. The tests of limits and benchmarks/fuzz.py start here.
native:
  suite.yaml: |
    name: parcels
    workspace: true
    max_turns: 4
    setup:
      - bash seed.sh
      - {command: "echo Grüße > note.txt", timeout: 20}
    tools: mocks.yaml
    mcp_servers:
      depot:
        command: python
        args: [server.py]
        env: {DEPOT_TOKEN: "${DEPOT_TOKEN:-dummy}"}
        tools: [count]
        timeout: 30
    metrics:
      right: {type: regex, pattern: "(?i)kg"}
      tested: {type: verifier, command: bash grade.sh, files: [grade.sh]}
    cases:
      - id: talk
        input: What does the parcel to Köln weigh?
        history:
          - {role: user, content: Hello.}
          - {role: assistant, content: How can I help?}
        turns: [And in pounds?]
        user: You want a number.
        assertions:
          - {text: It gives a weight., turn: 1, weight: 2}
          - {type: tool-called, name: weigh, args: {city: {$regex: "^K"}}}
      - id: files
        input: Read the label.
        files: [label.pdf, project]
        attach_files: true
        tools:
          track:
            responses:
              - {return: On its way.}
      - id: sheet
        input: Fill in the totals.
        metrics:
          cells: {type: spreadsheet, path: out.xlsx, golden: golden.xlsx, cells: ["Totals!B2:D9"]}
  mocks.yaml: |
    tools:
      weigh:
        description: Weighs a parcel.
        parameters:
          type: object
          properties:
            city: {type: string}
          required: [city]
        responses:
          - match: {city: Köln}
            return: {kg: 2.5}
          - match: {city: {$contains: Oslo}}
            sequence: [{error: Busy.}, {return: 3 kg}]
          - {return: "No parcel for {{input.city}}.", template: true}
  seed.sh: |
    mkdir -p out
    echo ready > out/state.txt
  grade.sh: |
    test -f out/state.txt
  server.py: |
    print("ready")
  label.pdf: |
    %PDF-1.4
    1 0 obj << /Type /Page >> endobj
    2 0 obj << /Type /ObjStm >> stream
    %%EOF
  golden.xlsx: It is opened only in the sandbox.
  project/notes.txt: Fragile.

evals:
  notes/evals/evals.json: |
    {
      "skill_name": "notes",
      "setup": ["mkdir -p out"],
      "evals": [
        {
          "id": 1,
          "prompt": "Write the notes for the café.",
          "expected_output": "Three fixes.",
          "files": ["evals/log.txt", {"path": "a.txt", "content": "A"}],
          "follow_ups": [{"content": "Shorter.", "assertions": ["It is short."]}],
          "assertions": ["It lists the fixes.", {"type": "regex", "value": "fix(es)?", "weight": 2}],
          "must_not": ["It invents a date."],
          "tools": [{"name": "look_up", "description": "Finds a fix.", "parameters": {"type": "object"}}],
          "mock_responses": {"look_up": "Fix 1"},
          "tool_assertions": [{"type": "tool-arg-matches", "name": "look_up", "path": "id", "pattern": "^F"}]
        }
      ]
    }
  notes/evals/log.txt: Three fixes.
  notes/SKILL.md: &skill |
    ---
    name: notes
    description: Use when writing release notes.
    ---
    # Notes

    Start each line of the notes with a verb in the past tense.
    Put the fixes that customers asked for before all the others.
    Leave out every change that a customer of the café cannot see.

plugin_eval:
  desk/evals: null
  desk/.claude-plugin/plugin.json: |
    {"name": "desk", "experimental": {"evals": "evals"}, "mcpServers": {"tracker": {"command": "x"}}}
  desk/skills/notes/SKILL.md: *skill
  desk/evals/first/prompt.md: |
    ---
    tags: [quick]
    max_turns: 5
    allowed_tools: [Read, Bash]
    ---
    Write the notes for the café.
  desk/evals/first/graders/says-fix.md: |
    ---
    type: regex
    flags: i
    match: not_contains
    weight: 2
    ---
    fix(es)? \d+
  desk/evals/first/graders/clear.md: |
    ---
    type: llm
    focus: {source: file, path: notes.md}
    ---
    The notes are clear.
  desk/evals/second/case.yaml: |
    schema_version: "1.1"
    name: second
    context:
      scaffold_script: seed.sh
      history_file: earlier.jsonl
      add_dirs: [project]
    execution:
      prompt: Close the ticket for the café.
      append_system_prompt: Be brief.
    graders:
      - {name: loads, type: tool_used, tool: Skill, input_match: notes}
      - {name: asks, type: tool_used, tool: mcp__tracker__ticket, min: 1, max: 3}
      - {name: order, type: tool_order, before: Read, after: {tool: Bash, input_match: git}}
      - {name: saves, type: file_exists, path: "**/*.md"}
      - {name: twice, type: regex, pattern: done, match: "count:2", target: mock_calls}
      - {name: as-good, type: baseline, baseline_file: earlier.jsonl, criteria: It is as short.}
  desk/evals/second/earlier.jsonl: |
    {"message": {"role": "user", "content": "Hello from the café."}}
    {"message": {"role": "assistant", "content": [{"type": "text", "text": "How can I help?"}]}}
  desk/evals/second/seed.sh: |
    cp "$(dirname "$0")/project/log.txt" .
  desk/evals/second/project/log.txt: Three fixes.
  desk/evals/mocks/tracker/ticket.md: |
    ---
    expect:
      id: /^T-\d$/
      state: [open, closed]
    ---
    Ticket {{input.id}}: {{file:fixtures/{input.id}.txt}}
  desk/evals/mocks/tracker/fixtures/T-1.txt: The café has no light.
  desk/evals/mocks/tracker/_tools.json: |
    {"tools": [{"name": "ticket", "description": "Reads a ticket.", "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}}}]}

tessl:
  tile/evals: null
  tile/tile.json: |
    {"name": "me/notes", "skills": {"notes": {"path": "SKILL.md"}}}
  tile/SKILL.md: *skill
  tile/evals/first/task.md: |
    Write notes.md for the café.

    ===== FILE: inputs/log.txt =====
    ```text
    Three fixes.
    ```
    ===== END FILE =====

    ```bash
    cat inputs/log.txt
    ```
  tile/evals/first/criteria.json: |
    {
      "context": "It tests notes for a café.",
      "type": "weighted_checklist",
      "checklist": [
        {"name": "Verbs", "description": "Each line starts with a verb.", "max_score": 60},
        {"name": "Order", "description": "The fixes come first.", "max_score": 40, "category": "INTENT"}
      ]
    }
  tile/evals/first/scenario.json: |
    {"include": ["data"], "setup": ["setup.sh"], "fixtures": {"a": {"type": "directory", "path": "data", "installPath": "copy"}}}
  tile/evals/first/setup.sh: |
    mkdir -p out
  tile/evals/first/data/a.txt: A

waza:
  evals/notes/eval.yaml: |
    name: notes-eval
    skill: notes
    inputs: {shop: café}
    config:
      trials_per_task: 1
      instruction_files: [rules.md]
    graders:
      - {type: text, name: words, config: {contains: [fix], regex_not_match: ['(?i)\bTODO\b']}}
    tasks:
      - tasks/*.yaml
  evals/notes/tasks/first.yaml: |
    id: first
    golden: true
    tags: [quick]
    inputs:
      prompt: Write the notes for the {{.Vars.shop}} in Köln.
      follow_up_prompts: [Shorter.]
      files: [{path: log.txt}, {path: a.txt, content: A}]
    expected:
      should_trigger: true
      output_contains: [notes]
    graders:
      - {type: json_schema, name: shape, weight: 2, config: {schema_file: schema.json}}
      - {type: prompt, name: judged, config: {prompt: "Grade each criterion.\n1. Short\n2. Clear"}}
      - {type: code, name: long, config: {assertions: ["len(output) > 10"]}}
      - {type: program, name: script, config: {command: bash, args: [graders/check.sh], timeout: 9}}
      - {type: behavior, name: few, config: {max_tool_calls: 5, required_tools: [bash]}}
      - {type: tool_constraint, name: safe, config: {reject_tools: [{tool: bash, command_pattern: rm}]}}
      - {type: action_sequence, name: steps, config: {expected_actions: [view, edit]}}
      - {type: file, name: saved, config: {content_patterns: [{path: notes.md, must_match: ["^#"]}]}}
      - {type: diff, name: same, config: {expected_files: [{path: log.txt, snapshot: log.txt, contains: [-x]}]}}
  evals/notes/trigger_tests.yaml: |
    skill: notes
    should_trigger_prompts:
      - {prompt: Write release notes for the café., confidence: high}
    should_not_trigger_prompts: [Bake a cake.]
  evals/notes/schema.json: |
    {"type": "object", "properties": {"title": {"type": "string", "pattern": "^N"}}}
  evals/notes/graders/check.sh: |
    grep -q fix
  evals/notes/fixtures/log.txt: Three fixes.
  evals/notes/fixtures/rules.md: Be brief.
  skills/notes/SKILL.md: *skill

waza_table:
  evals/notes/eval.yaml: |
    skill: notes
    tasks_from: tasks.csv
    range: [1, 2]
    graders:
      - {type: text, config: {contains: [fix]}}
  evals/notes/tasks.csv: |
    id,prompt,shop
    first,Write the notes for {{.Vars.shop}}.,the café
    second,"Write the notes, briefly, for {{.Vars.shop}}.",the bakery

dotnet:
  tests/desk/notes/eval.yaml: |
    scenarios:
      - name: first
        prompt: Write the notes for the café.
        timeout: 90
        expect_activation: true
        expect_tools: [bash]
        reject_tools: [create, edit]
        max_turns: 9
        setup:
          files: [{path: log.txt, source: log.txt}, {path: a.txt, content: A}]
          commands: [mkdir out]
        assertions:
          - {type: output_contains, value: fix}
          - {type: output_not_matches, pattern: '\b[a-z-[aeiou]]{2,9}(?<end>!)'}
          - {type: file_not_contains, path: "**/*.md", value: TODO}
          - type: run_command_and_assert
            command_to_run: grep
            command_arguments: '"a fix" notes.md'
            expected_exit_code: 0
            expected_std_output_matches: fix
        rubric: [Each line starts with a verb.]
  tests/desk/notes/log.txt: Three fixes.
  plugins/desk/skills/notes/SKILL.md: *skill

vally:
  evals/notes/eval.yaml: |
    name: notes
    tags: {skill: notes}
    environment: usual
    scoring:
      weights: {prompt: 2, output-matches: 1, file-matches: 1, tool-calls: 1, run-command: 1, program: 1, token-budget: 1}
    grading_environment:
      files: [{src: hidden, dest: checks}]
    stimuli:
      - name: first
        turns: [Write the notes for the café., Shorter.]
        attachments: [log.txt]
        rubric: [Each line starts with a verb.]
        constraints: {reject_tools: [powershell]}
        graders:
          - {type: prompt, config: {scoring: binary}}
          - {type: output-matches, turn: 0, config: {pattern: '(?i)fix(es)? \d{1,3}'}}
          - {type: file-matches, config: {path: "**/*.{md,txt}", pattern: "^#", negate: true}}
          - {type: skill-invocation, config: {required: [notes]}}
          - {type: tool-calls, config: {required: [{name: bash, command: git, min_count: 2}], sequence: [view, edit]}}
          - {type: run-command, config: {command: cat notes.md, stdout_contains: fix, timeout: 5s}}
          - {type: program, config: {program: bash, args: [checks/grade.sh], env: {A: b}}}
          - {type: token-budget, config: {max: 5000}}
  .vally.yaml: |
    paths: {skills: [skills]}
    environments:
      usual:
        skills: [../../skills/notes]
        files: [{src: log.txt, dest: data/log.txt}]
        commands: [mkdir out]
        mcpServers:
          depot: {type: local, command: python, args: [-m, depot], timeout: 1m}
  evals/notes/log.txt: Three fixes.
  evals/notes/hidden/grade.sh: |
    test -f notes.md
  skills/notes/SKILL.md: *skill

promptfoo:
  evals/promptfooconfig.yaml: |
    providers: [{id: "openai:any"}]
    prompts: [file://framed.txt, file://chat.json]
    assertionTemplates:
      short: {type: word-count, value: {max: 90}}
    defaultTest:
      vars: {skill: file://../skills/notes/SKILL.md, tone: plain}
      assert: [{$ref: "#/assertionTemplates/short"}]
    tests:
      - vars: {task: [Notes for the café., "Notes, {{tone}}."], items: [1, 2]}
        options: {prefix: "", transform: output.trim()}
        assert:
          - file://checks.yaml
          - {type: javascript, value: file://grade.js, threshold: 0.5}
          - {type: skill-used, value: notes}
          - type: assert-set
            threshold: 0.5
            assert: [{type: icontains-any, value: "fix, mend"}, {type: llm-rubric, value: "It is {{tone}}."}]
      - file://tests.csv
      - file://tests.jsonl
    scenarios:
      - config: [{vars: {tone: warm}}]
        tests: [{vars: {task: Notes for the bakery.}, threshold: 0.5}]
  evals/framed.txt: |
    <skill>
    {{skill}}
    </skill>

    {% set word = tone | upper %}{% if task and tone != "none" %}Be {{ word }}.{% endif %}
    {% for item in items %}{{ loop.index }}: {{ item | dump | replace("1", "one") }} {% endfor %}
    {{ task | default("Nothing.") }}
  evals/chat.json: |
    [{"role": "system", "content": "{{skill}}"}, {"role": "user", "content": "Für dich: {{task}}"}]
  evals/checks.yaml: |
    - {type: regex, value: '(?i)fix(es)? \d+', weight: 2}
    - {type: not-contains, value: café}
    - {type: is-json, value: {type: object}}
  evals/tests.csv: |
    task,__expected1,__expected2,__threshold
    "Notes for Köln, briefly.",icontains: fix,llm-rubric: It is short.,0.5
    Notes for Oslo.,regex: ^N,,
  evals/tests.jsonl: |
    {"vars": {"task": "Notes for Århus."}, "assert": [{"type": "equals", "value": "None."}]}
  evals/grade.js: |
    module.exports = (output, context) => output.includes(context.vars.tone);
  skills/notes/SKILL.md: *skill

plugin:
  desk: null
  desk/.claude-plugin/plugin.json: |
    {"name": "desk", "version": "1.0.0", "skills": ["./extra"], "agents": "./agents", "hooks": "./hooks/hooks.json"}
  desk/commands/ship.md: |
    ---
    description: Ships a release of the café.
    argument-hint: "[version]"
    ---
    Follow ${CLAUDE_PLUGIN_ROOT}/common/rules.md, and ship $ARGUMENTS.
  desk/agents/checker.md: |
    ---
    name: checker
    description: Checks notes.
    ---
    Read ../common/rules.md first.
  desk/common/rules.md: Be brief.
  desk/hooks/hooks.json: |
    {"hooks": {}}
  desk/extra/notes/SKILL.md: *skill

instructions:
  AGENTS.md: |
    # The café

    Follow @docs/style.md, and `@not/this.md`.

    ## Tests
    Run them all.
  docs/style.md: |
    Be brief. See @../AGENTS.md and @words.txt.
  docs/words.txt: Write "fix", not "patch".

harbor:
  jobs: null
  jobs/with-skill/result.json: |
    {"n_total_trials": 1}
  jobs/with-skill/sort__a/result.json: |
    {
      "id": "a", "task_name": "café/sort", "trial_name": "sort__a", "task_checksum": "c",
      "config": {
        "task": {"path": "tasks/sort"}, "timeout_multiplier": 1.0,
        "agent": {"name": "codex", "model_name": "m", "skills": ["notes"], "kwargs": {"reasoning_effort": "low"}}
      },
      "agent_result": {"n_input_tokens": 1000, "n_output_tokens": 50, "cost_usd": 0.01},
      "verifier_result": {"rewards": {"reward": 1.0, "style": 0.5}},
      "exception_info": {"exception_type": "AgentTimeoutError"},
      "started_at": "2026-01-01T10:00:00Z",
      "agent_execution": {"started_at": "2026-01-01T10:00:00Z", "finished_at": "2026-01-01T10:01:30Z"}
    }
  jobs/with-skill/sort__a/lock.json: |
    {"skills": [{"name": "notes", "digest": "d"}]}
  jobs/without-skill/sort__b/result.json: |
    {
      "id": "b", "task_name": "café/sort", "task_checksum": "c",
      "config": {"agent": {"name": "codex", "model_name": "m", "kwargs": {"reasoning_effort": "low"}}},
      "step_results": [{"agent_result": {"n_input_tokens": 900}}],
      "verifier_result": {"rewards": {"reward": 0}}
    }
  jobs/without-skill/sort__c/config.json: |
    {"trial_name": "sort__c", "task": {"name": "café/sort"}, "agent": {"name": "codex", "model_name": "m"}}

acp:
  turn.jsonl: |
    {"id": 1, "result": {"sessionId": "s", "configOptions": [{"category": "model", "currentValue": "m"}]}}
    {"method": "session/update", "params": {"update": {"sessionUpdate": "tool_call", "toolCallId": "a", "title": "bash", "kind": "execute", "status": "pending", "rawInput": {"command": ["cat", "café.txt"]}}}}
    {"id": 0, "method": "session/request_permission", "params": {"toolCall": {"toolCallId": "b", "title": "Using skill: notes", "kind": "read", "locations": [{"path": "a.md"}]}}}
    {"method": "session/update", "params": {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "a", "status": "completed", "content": [{"type": "content", "content": {"type": "text", "text": "Three fixes."}}]}}}
    {"method": "session/update", "params": {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "b", "status": "failed", "rawOutput": {"output": "No."}}}}
    {"method": "session/update", "params": {"update": {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "The café has three fixes."}}}}
    {"method": "session/update", "params": {"update": {"sessionUpdate": "usage_update", "cost": {"amount": 0.01, "currency": "USD"}}}}
    {"id": 2, "result": {"stopReason": "end_turn", "usage": {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}}}
