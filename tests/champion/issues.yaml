# Invented issues, written and labelled by a model. `good` is one that a maintainer could start on.
# An entry is a title and a body, and then its intent if that is not `request`.
# The rules were adjusted against `tuning`. `held_out` was written afterwards: never adjust them to it.
tuning:
  good:
    - - CSV export drops the last row
      - |
        **Describe the bug**
        Exporting a filtered table leaves out its final row.

        **To Reproduce**
        1. Filter the orders table by any customer
        2. Choose Export, then CSV

        **Expected behavior**
        The file holds every row on the screen.

        **Desktop (please complete the following information):**
         - OS: Fedora 41
    - - Date picker opens behind the dialog
      - |
        ### Steps to reproduce
        Open the invoice dialog and click the due date.
        ### Current behaviour
        The calendar is drawn underneath the dialog, out of reach.
        ### Expected behaviour
        It appears on top.
    - - Dark theme for the on-call dashboard
      - |
        **Is your feature request related to a problem? Please describe.**
        The white dashboard is glaring during night shifts.

        **Describe the solution you'd like**
        A theme switch that follows the operating system's preference.
    - - Retry loop never gives up
      - "`fetch_ledger()` retries for ever on a 401, so a revoked key pins a worker. It should stop on any 4xx."
    - - Search ignores accents
      - When I search the directory for Zoe, the colleague named Zoë is left out, but typing the accent finds her. Most keyboards in our office lack it.
    - - Upgrade quillparse to 4.2
      - Version 3 is out of support in March, and 4.2 fixes the quadratic table parsing that makes our docs build take minutes.
    - - Crash on start with an empty profile
      - |
        A fresh install exits at once:
        ```
        KeyError: 'theme' in profile.load
        ```
        Creating the profile file by hand gets past it.
    - - Allow archiving a workspace
      - >
        Finished client projects pile up in the sidebar, and deleting them destroys the audit
        history that our accountants ask for at the end of the year. An archived workspace would be
        hidden from the sidebar, read-only, and restorable by an owner from the billing page.
    - - Webhook signature docs name the wrong header
      - The guide says to verify X-Lumen-Signature, but the server sends "X-Lumen-Sig". I lost an afternoon to it.
    - - Uploads over 2 GB restart from zero
      - |
        ### What happened?
        A dropped connection restarts a large video upload from the beginning.
        ### Version
        7.1.0
        ### Relevant log output
        _No response_
    - - Page the audit log
      - "Problem: the audit page loads every entry.\nEvidence: nine seconds for the Harrow account.\nRequest: fifty entries a page."
    - ["Is the v2 schema frozen?", "Is the v2 schema frozen?", ask]
    - [Sandbox keys, Who rotates the sandbox keys now that Ines has left, ask]
    - [Staging moves on Friday, Staging moves to the Dublin cluster on Friday. Nothing to do on your side., report]
    - [Nightly import is back to normal, The nightly import has finished before dawn all week., report]
    - - Notifications arrive in the wrong time zone
      - |
        ## Summary
        Reminders for a team in Lisbon are sent at the hour that was chosen in Toronto.
        ## How to reproduce
        Create a reminder, change the workspace's zone, and wait for it.
        ## What I expected
        It follows the new zone.
    - - Keyboard focus is lost after deleting a card
      - With a screen reader running, deleting a card sends focus to the top of the page. It should move to the next card in the column.
    - - "tern sync exits 0 when the remote refuses"
      - |
        ```
        $ tern sync origin
        remote: permission denied
        $ echo $?
        0
        ```
        Our cron job took this for success for a month.
    - - Let admins resend an invitation
      - |
        ### Motivation
        Invitations expire, and the only way round is to delete the member and lose their groups.
        ### Proposal
        A Resend button on each pending member.
    - - Memory grows during long imports
      - Importing the 40,000-row Pemberton catalogue takes the worker from 200 MB to 3 GB, and it is killed. Each batch seems to stay referenced.
    - - Typo in the welcome e-mail
      - The second paragraph says "recieve". It should be "receive".
    - - Sort attachments by date
      - Attachments are listed alphabetically, so the newest contract is buried among old scans. Newest first would match the rest of the timeline.
    - - Printing cuts off the right-hand column
      - |
        ### Current Behavior
        On A4 paper the totals column of a statement is clipped.
        ### Expected Behavior
        The table shrinks to fit.
        ### Environment
        - Browser: Firefox 133
    - - Flaky test in the scheduler
      - test_overlapping_windows fails about one run in twenty, because it compares against the wall clock.
    - - Offline edits are overwritten
      - >
        I edited a checklist on the train with no signal. When the phone reconnected, my ticks
        vanished and the list went back to how a colleague had left it that morning. I would
        rather be asked which copy to keep.
    - - Support a proxy for outgoing webhooks
      - |
        As an operator in a locked-down network, I want webhooks to leave through our proxy, so that we need no firewall exception.

        Acceptance criteria
        - [ ] HTTPS_PROXY is honoured
        - [ ] The test button uses it too
    - - Map markers vanish on zoom
      - Zooming out past city level hides every marker until the page is reloaded. Safari only.
    - ["Do refunds count towards the quota?", "We are sizing next quarter's plan. Do refunded orders count?", ask]
    - [Retention of raw events, "How long do you keep raw click events before they are rolled up?", ask]
    - [Old token format retired, "Tokens issued before June stop being accepted on 1 February.", report]
    - [Latency halved, "Since your cache change, checkout latency has halved on our side.", report]
  vague:
    - [broken, "### Problem\nbroken\n### Evidence\nidk\n### Request\nfix\n### Impact\nbecause"]
    - [It doesn't work, "Problem: it doesn't work\nEvidence: see above\nRequest: please make it work\nImpact: it is really important"]
    - [Test, "### Problem\nlorem ipsum dolor\n### Evidence\nasdf 123\n### Request\nfoo bar\n### Impact\nblah blah"]
    - [Login broken, "Login isn't working since yesterday. Please fix ASAP!!!"]
    - [Improve performance, "The dashboard has been really slow lately, and several people complained about it at standup. Could someone take a look when they get a chance?"]
    - - Bug
      - |
        **Describe the bug**
        A clear and concise description of what the bug is.

        **To Reproduce**
        Steps to reproduce the behavior:
        1. Go to '...'
        2. Click on '....'
        4. See error

        **Desktop (please complete the following information):**
         - OS: [e.g. iOS]
         - Version [e.g. 22]
    - - App crashes
      - |
        ### Checklist
        - [x] I have searched the existing issues and read the contributing guide
        ### Steps to reproduce
        1. Use the app
        2. It crashes
        ### Expected behaviour
        No crash
        ### Environment
        Windows 11 Pro, Chrome 131, build 4.2.0
    - [Error on the reports page, "![screenshot](https://files.example/1234/shot.png)"]
    - [Make the UI nicer, "The interface feels dated and clunky. It would be great to modernise the design and make it more intuitive and polished."]
    - [Refactor the backend, "We should clean up the backend at some point. There is a lot of technical debt, and the architecture could be more scalable."]
    - [Add support for exporting quarterly invoices to spreadsheets in bulk, ""]
    - [Question, "Any thoughts?", ask]
    - [Help, "Can you help us with this thing?", ask]
    - [FYI, Something seems weird today., report]
    - [Sync issue, "Sync is acting up again. Same as last time. Can you sort it out?"]
    - [Not working, "### Steps to reproduce\nJust try it\n### Current behaviour\nDoesn't work\n### Expected behaviour\nIt should work"]
    - [Feature request, "**Describe the solution you'd like**\nMore options and better customisation.\n\n**Additional context**\nN/A"]
    - [Add AI, "Competitors all have AI these days, and we should add some too. It would make the product stand out and attract customers."]
    - [Docs, "The documentation is hard to follow and out of date in places. It needs a rewrite."]
    - [Error 500, "I get error 500. Help."]
    - [URGENT, "Nothing loads for 2 days now!!! My boss is furious, we pay good money for this and support never answers. FIX IT"]
    - [Think about onboarding, "Placeholder so that we remember to revisit onboarding after the offsite. Details to follow."]
    - [Mobile, "Problem: mobile is bad\nEvidence: everyone says so\nRequest: redo it\nImpact: huge"]
    - [Numbers look off, "Some of the figures in the reports look a bit off to me, though I could be mistaken. Worth checking."]
    - [Tests, "We need more tests, and the ones we have could be a lot cleaner."]
    - [Wobble, "### Problem\npurple monkey\n### Evidence\ndishwasher\n### Request\nbanana\n### Impact\nsplines"]
    - [Quick one, "Is this expected?", ask]
    - [Status, "What's going on with the project?", ask]
    - [Heads up, "Things may change soon.", report]
    - [Note, "Just letting you know that we noticed some stuff.", report]
held_out:
  good:
    - [Calendar invites arrive an hour early, "Since the clocks changed, invites sent to people in Lisbon show the meeting an hour before the organiser set it. The web calendar has the right time; only the attached invite is off."]
    - [Let admins transfer a workspace, "When an owner leaves the company, nobody else can change the billing contact or delete the workspace. I would like admins to be able to hand ownership to another member from the settings screen."]
    - [Installer exits silently on a full disk, "### What happened?\nThe installer closes with no message.\n### How can we reproduce it?\nFill the target volume, then run setup.\n### What did you expect?\nA message that names the volume and the space needed."]
    - [Broken link in the quick start, "The link to the sample project in step three of the quick start gives a 404."]
    - [Retry uploads after a dropped connection, "## Motivation\nField staff upload photos over patchy mobile data, and start over whenever it drops.\n## Proposal\nResume from the last acknowledged chunk."]
    - [Panic on an empty config, "```\npanic: index out of range [0] with length 0\n```\nThis happens with a config file that has only comments."]
    - [Screen reader skips the totals row, "With VoiceOver on, moving down the invoice table jumps from the last item straight to the footer. The totals are never announced."]
    - [Sort tags alphabetically, "The tag menu lists tags in order of creation. Alphabetical order would be easier to scan."]
    - [Drop Node 16, "Node 16 is past its end of life, and two dependencies no longer install on it. Remove it from the test matrix and the engines field."]
    - [Undo restores deleted cells without their formulas, "**Current behaviour**\nAfter deleting a column and undoing, the cells hold plain values.\n\n**Expected behaviour**\nThe formulas come back too."]
    - [Password reset mail goes to the old address, "I changed my e-mail address, confirmed it, signed out and asked for a reset. The reset mail went to the previous address."]
    - [Der Import bricht bei Umlauten ab, "Beim Import einer CSV-Datei mit Umlauten im Dateinamen erscheint `UnicodeDecodeError`. Ohne Umlaute klappt es."]
    - [Keyboard shortcut for archiving, "Archiving takes a trip through the overflow menu for each conversation. A single key, as mail clients have, would speed up clearing a backlog."]
    - [Duplicate charges on a double tap, "Tapping Pay twice creates two charges."]
    - [Sandbox rate limits, "Does the sandbox have the same rate limits as production?", ask]
    - [Owner of the geocoder, "Who looks after the geocoding service now that Tamsin has moved teams?", ask]
    - [Webhook ordering, "We wondered whether webhooks for one order are delivered in sequence.", ask]
    - [Database failover drill, "We will fail over the primary database on Thursday evening. Expect a minute of refused writes.", report]
    - [New mirror, "Packages are now mirrored in Singapore as well.", report]
    - [Migration finished, "All tenants are on the new billing tables.", report]
  vague:
    - [Uploads, "Uploads are being funny again. Could somebody have a poke around?"]
    - [Cannot use it, "I installed it and nothing happens. What a waste of an afternoon."]
    - [Better logging, "Logging could be a lot more useful than it is. We should revisit it."]
    - [Permissions rework, "The permissions model has grown organically and no longer reflects our strategic direction. We need a holistic rethink that aligns stakeholders and unlocks enterprise growth."]
    - [Problem with the latest version, "### Steps to reproduce\nUpdate\n### Expected\nSame as before\n### Actual\nDifferent"]
    - [Emails, "Some people aren't getting some emails."]
    - [Please add more integrations, "It would be awesome to connect with other tools that we use."]
    - [Checkout bug, "A customer had trouble at checkout. I will add details later."]
    - [Slow builds, "Builds take forever. Can we speed them up?"]
    - [qqq, "Problem: qqq\nEvidence: www\nRequest: eee\nImpact: rrr"]
    - [Same problem here, "I have the same problem as the other person. Is there a fix yet?"]
    - [Accessibility, "We ought to be more accessible. Someone mentioned an audit."]
    - [Fails in version 3, "Version 3 fails for me. Version 2 was fine."]
    - [Follow-up from the retro, "As discussed in the retro, we agreed to sort out the deployment situation. Assigning to the platform group to figure out next steps and circle back."]
    - [Layout, "Looks wrong on my phone, see title."]
    - [Hello, "Is anyone there?", ask]
    - [Timeline, "When will it be ready?", ask]
    - [How to, "How do I do this?", ask]
    - [Update, "We changed a few things.", report]
    - [Notice, "There might be some disruption at some point.", report]
