"""Only what the writer of an e-mail typed is theirs, in whatever form the earlier mail is added."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange.protocol.mail import looks_like_mail, own_words

OWN = "No, keep this open."
BO = "Bo Lind <notifications@github.com>"
HIDDEN = "Bo Lind ***@***.***>"
SUBJECT = "Re: [acme/atlas] Export fails (Issue #1)"
FOOTER = (
    "—\nReply to this email directly, view it on GitHub, or unsubscribe.\n"
    "You are receiving this because you were mentioned.Message ID: ***@***.***>"
)
EARLIER = "Fixed in beacon#1\n\n/resolve"
QUOTED = "\n".join(f"> {line}" for line in f"{EARLIER}\n\n{FOOTER}".split("\n"))

ATTRIBUTIONS = {
    "Gmail": f"On Tue, Dec 1, 2026 at 9:14\u202fAM {BO} wrote:",
    "hidden address": f"On Tue, Dec 1, 2026, 09:14 {HIDDEN} wrote:",
    "wrapped verb": f"On Tue, Dec 1, 2026 at 9:14 AM {BO}\nwrote:",
    "wrapped twice": "On Tue, 1 Dec 2026 at 09:14, Bo Lind <\nnotifications@github.com>\nwrote:",
    "Gmail without a verb": f"2026-12-01 9:14 GMT+01:00 {BO}:",
    "Apple Mail": f"\ufeffOn 1 Dec 2026, at 09:14, {BO} wrote:",
    "Thunderbird": "On 12/1/26 09:14, Bo Lind wrote:",
    "German": f"Am Di., 1. Dez. 2026 um 09:14 Uhr schrieb Bo Lind <\n{BO[9:]}:",
    "French": f"Le mar. 1 déc. 2026 à 09:14, {BO} a\nécrit\u00a0:",
    "Spanish": "El mar, 1 dic 2026 a las 9:14, Bo Lind (<bo@example.org>) escribió:",
    "Dutch": f"Op di 1 dec. 2026 om 09:14 schreef {HIDDEN}:",
    "Swedish without a colon": f"Den tis 1 dec. 2026 09:14 {BO} skrev",
    "Russian": f"вт, 1 дек. 2026 г. в 09:14, {BO}:",  # noqa: RUF001
    "Chinese": f"{BO} 于2026年12月1日周二 09:14写道\uff1a",
    "Japanese": f"2026年12月1日(火) 9:14 {BO}:",
    "Hebrew": f"\u202bבתאריך 1 בדצמ 2026 ב-9:14 מאת {BO}:\u202c",  # noqa: RUF001
    "Estonian": f"Kontakt {BO} kirjutas kuupäeval T, 1. detsember 2026 kell 09:14:",
}
HEADERS = {
    "Outlook": f"From: {BO}\nSent: Tuesday, December 1, 2026 9:14 AM\nSubject: {SUBJECT}",
    "bare": "From: Bo\nSent: Tuesday",
    "with a rule": f"{'_' * 32}\nFrom: {HIDDEN}\nSent: 01 December 2026 09:14\nTo: acme/atlas",
    "in bold": f"*From:* {BO}\n*Sent:* Tuesday, December 1, 2026\n*To:* Mira",
    "in Markdown": "**From:** Bo Lind\n\n**Date:** Tuesday\n\n**To:** Mira",
    "on one line": f"From: {BO} Sent: Tuesday, December 1, 2026 To: Mira",
    "German": f"Von: {BO}\nGesendet: Dienstag, 1. Dezember 2026 09:14\nBetreff: {SUBJECT}",
    "French": "De\u00a0: Bo Lind\nEnvoyé\u00a0: mardi 1 décembre 2026 09:14\nÀ\u00a0: Mira",
    "Chinese": f"发件人\uff1a{BO}\n发送时间\uff1a2026年12月1日 9:14",
    "Greek": f"Από: {BO}\nΣτάλθηκε: 1 Δεκεμβρίου 2026 9:14\nΘέμα: {SUBJECT}",  # noqa: RUF001
    "date first": f"Date: Tue, 1 Dec 2026 09:14:00\nFrom: {BO}\nSubject: {SUBJECT}",
    "sent first": 'Sent: Tuesday at 9:14\nFrom: "Bo Lind"',
    "no sender": f"To: Mira\nCc: Yuki\nSubject: {SUBJECT}",
    "Hebrew": "מאת: Bo Lind\nנשלח: יום שלישי",
    "Thai": "จาก: Bo Lind\nส่ง: 1 ธันวาคม 2569 9:14",
    "Proton": "\u2010\u2010\u2010\u2010 Original Message \u2010\u2010\u2010\u2010",
    "BlackBerry": "  Original Message  \nFrom: Bo Lind",
    "GroupWise": f">>> {BO} 12/1/2026 9:14 AM >>>",
    "original": "-----Original Message-----",
    "Italian banner": f"----- Messaggio originale -----\nDa: {BO}",
    "Zoho": f"---- On Tue, 01 Dec 2026 09:14:00 +0100 {BO} wrote ----",
    "forwarded": f"---------- Forwarded message ---------\nFrom: {BO}",
    "Apple forwarded": f"Begin forwarded message:\n\nFrom: {BO}\nSubject: {SUBJECT}",
}
FORMS = {
    **{f"{name}, quoted": f"{lead}\n\n{QUOTED}" for name, lead in ATTRIBUTIONS.items()},
    **{f"{name}, unquoted": f"{lead}\n\n{EARLIER}" for name, lead in ATTRIBUTIONS.items()},
    **{f"headers, {name}": f"{lead}\n\n{EARLIER}\n\n{FOOTER}" for name, lead in HEADERS.items()},
    "Yahoo": f"    On Tuesday, December 1, 2026, 09:14:00 AM, {BO} wrote:  {EARLIER}",
}
OTHERS = {
    "QQ": (f"{OWN}\n\n--------&nbsp;原始邮件&nbsp;--------\n{EARLIER}", OWN),
    "help desk": (f"{OWN}\n\n##- Please type your reply above this line -##\n{EARLIER}", OWN),
    "said": (f"{OWN}\n\nOn Tuesday Bo said:\n\n{EARLIER}", OWN),
    "quote alone": (f"{OWN}\n\n{QUOTED}", OWN),
    "no date": (f"{OWN}\n\nBo Lind wrote:\n{EARLIER}", OWN),
    "quoted attribution": (f"{OWN}\n\n> {ATTRIBUTIONS['Apple Mail']}\n> \n{QUOTED}", OWN),
    "signature": (f"{OWN}\n\n-- \nMira\nFixed in beacon#1", OWN),
    "sign-off": (f"{OWN}\n\nKind regards,\nMira Voss\nAcme", OWN),
    "phone": (f"{OWN}\n\nSent from my iPhone\n\n{QUOTED}", OWN),
    "Outlook's app": (f"{OWN}\n\nGet Outlook for iOS<https://example.org/o>", OWN),
    "Samsung": (f"{OWN}Sent from my Galaxy-------- Original message --------From: {EARLIER}", OWN),
    "all on one line": (f"{OWN} {ATTRIBUTIONS['Gmail']} {EARLIER}", OWN),
    "HTML": (f'{OWN}<div class="gmail_quote">{EARLIER}</div>', OWN),
    "below the quote": (f"{ATTRIBUTIONS['Thunderbird']}\n{QUOTED}\n\n{OWN}\n\n-- \nMira", OWN),
    "between quotes": ("> Is it fixed?\nNot yet.\n\n> When?\n\nFriday.", "Not yet.\n\nFriday."),
    "a quote wrapped badly": (f"{OWN}\n\n> {'and so on ' * 7}\nfixed in beacon#1\n> Bye", OWN),
    "nothing typed": (f"{ATTRIBUTIONS['Gmail']}\n\n{QUOTED}", ""),
    "earlier mail with no start": (f"{OWN}\n\n{EARLIER}\n\n{FOOTER}", ""),
    "a quote that lost its marks": (f"{OWN}\n\n> Hello\n\n{EARLIER}\n\n{FOOTER}", OWN),
}
TYPED = [
    "Fixed in beacon#1",
    "/decline Not before 2027.\n\nAsk bo@example.org if it is urgent.",
    "On Monday we looked again.\nThe deploy at 10:30 logged this:\n\n    boom\n\nFixed in beacon#1",
    "From what I see, it works.\nStatus: done\nOwner: Bo\nDue: 2026-12-01\n\nFixed in beacon#1",
    "Two things:\n\n- **one**\n- two\n\n---\n\nFixed in beacon#1",
    "Sent from the worker, the request fails.\n\nFixed in beacon#1",
    "This is ***not*** new, and __init__ is ___fine___.\n\nFixed in beacon#1",
    "I wrote a test for it:\n\nFixed in beacon#1",
]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("added", FORMS.values(), ids=FORMS)
def test_earlier_mail_is_not_the_writers(added, gap):
    mail = f"{OWN}{gap}{added}".replace("\n", "\r\n")
    assert own_words(mail) == OWN
    assert looks_like_mail(mail)


@pytest.mark.parametrize(("mail", "own"), OTHERS.values(), ids=OTHERS)
def test_own_words_are_found_wherever_they_stand(mail, own):
    assert own_words(mail) == own


@pytest.mark.parametrize("typed", TYPED)
def test_what_was_typed_is_kept_whole(typed):
    assert own_words(typed) == own_words(f"{typed}\n\n{FORMS['Gmail, quoted']}") == typed
    assert not looks_like_mail(typed)


@pytest.mark.parametrize("typed", ["Bo wrote:\n> Is it?\n\n--\nYes", "At 2026-12-01 09:14:\nboom"])
def test_what_people_also_type_in_a_browser_does_not_look_like_mail(typed):
    assert not looks_like_mail(typed)


@given(st.text("ab :>-*`\n@.2026"), st.sampled_from(list(FORMS.values())))
def test_nothing_typed_above_earlier_mail_makes_it_the_writers(typed, added):
    assert "beacon#1" not in own_words(f"{typed}\n\n{added}")
