from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import ToolError, read_schedule, render, spell_rhythm

BERLIN = ZoneInfo("Europe/Berlin")


def at(local):
    return datetime.fromisoformat(local).replace(tzinfo=BERLIN).timestamp()


NOW = at("2030-05-15 14:10")  # a Wednesday


def runs(when, now=NOW, count=3, form="%Y-%m-%d %H:%M"):
    schedule = read_schedule(when, now, BERLIN)
    moments = [schedule.start]
    while len(moments) < count and (following := schedule.after(moments[-1], BERLIN)):
        moments.append(following)
    return [format(datetime.fromtimestamp(it, BERLIN), form) for it in moments]


ONCE = {
    "2030-05-15 19:30": [
        *("19:30", "at 19:30", "7:30 PM", "7:30pm", "7.30 p.m.", "um 19.30 Uhr", "19:30:00"),
        *("today at 19:30", "tonight at 7:30", "heute Abend um 7:30", "once at 19:30"),
        *("Wednesday 19:30", "Mittwochabend 7:30", "Wed 2030-05-15 19:30"),
        *("2030-05-15 19:30", "2030-05-15T19:30:00", "2030-05-15T17:30:00Z", "2030-05-15T19:30+02:00"),
        *("19:30 Europe/Berlin", "19:30 CEST"),
        *(
            "730pm",
            "around 7:30pm",
            "tonite at half 7",
            "half past seven pm",
            "heut Abend um halb acht",
            "weds 19:30",
        ),
        *("an hour before 15 May at 20:30", "2 days before Friday 19:30", "30 Minuten vor 20 Uhr"),
    ],
    "2030-05-15 14:30": [
        *("in 20 minutes", "20 min", "+20m"),
        *("in 20 Minuten", "20 minutes from now", "in 1200s"),
    ],
    "2030-05-15 16:10": ["in a couple of hours", "in about 2 hrs"],
    "2030-05-16 07:45": ["tmrw at quarter to 8", "morgen viertel vor acht", "the day before 17 May 7:45"],
    "2030-05-20 09:00": ["20. Mai 2030 am Vormittag"],
    "2030-05-15 15:30": ["half 3 in the afternoon"],
    "2030-05-15 14:40": ["in half an hour", "in einer halben Stunde"],
    "2030-05-15 15:10": ["in an hour", "in einer Stunde", "in 1h"],
    "2030-05-15 15:40": ["in 1 hour and 30 minutes", "in 1h30m", "in 1.5 hours", "in 1,5 Stunden"],
    "2030-05-16 00:00": ["midnight", "24:00", "12 am"],
    "2030-05-16 08:00": [
        "8:00",
        "8am",
        "tomorrow 08:00",
        "8 am tomorrow",
        "morgen um 8",
        "morgen früh 8 Uhr",
    ],
    "2030-05-16 09:00": ["tomorrow", "tomorrow morning"],
    "2030-05-16 12:00": ["noon", "12pm", "morgen Mittag"],
    "2030-05-17 14:10": ["in 2 days", "in zwei Tagen"],
    "2030-05-17 18:00": [
        *("Friday 18:00", "on Friday at 6pm", "um 18 am Freitag", "übermorgen 18 Uhr", "in 2 days at 18:00"),
        *("17.05.2030 18:00", "am 17.5. um 18 Uhr", "May 17th, 2030 at 6 pm"),
        *("17. Mai 18:00", "18:00 May 17"),
    ],
    "2030-05-22 19:30": ["next Wednesday 19:30", "nächsten Mittwoch um 19:30"],
    "2030-06-01 09:00": ["on the 1st", "June 1"],
    "2031-01-03 09:00": ["3 January"],
    "2032-02-29 09:00": ["29 February"],
}


@pytest.mark.parametrize("expected", ONCE)
def test_a_time_is_understood_however_it_is_written(expected):
    assert {when: runs(when) for when in ONCE[expected]} == {when: [expected] for when in ONCE[expected]}


REPEATING = [
    (
        "Every day at 07:00",
        "05-16 07:00",
        ["every day at 7", "daily 7am", "jeden Morgen um 7", "0 7 * * *", "0 0 7 * * ?"],
    ),
    ("Every day at 08:00 and 20:00", "05-15 20:00", ["every day at 8:00 and 20:00", "0 8,20 * * *"]),
    ("Every day at 21:00", "05-15 21:00", ["every evening at 9", "täglich um 21 Uhr", "every night at 9"]),
    (
        "Monday to Friday at 07:30",
        "05-16 07:30",
        ["weekdays 7:30", "every weekday at 7:30", "werktags 7:30", "30 7 * * MON-FRI"],
    ),
    (
        "Every Monday at 09:00",
        "05-20 09:00",
        ["every Monday 09:00", "montags um 9", "weekly on Monday", "every week on Monday at 9"],
    ),
    (
        "Every Monday, Thursday and Sunday at 18:00",
        "05-16 18:00",
        ["every Mon, Thu and Sun at 6pm", "0 18 * * 0,1,4"],
    ),
    ("Every 20 minutes", "05-15 14:30", ["every 20 minutes", "alle 20 Minuten"]),
    ("Every day", "05-16 14:10", ["every 24 hours", "daily"]),
    ("Every 15 minutes", "05-15 14:15", ["*/15 * * * *"]),
    ("Every hour", "05-15 15:10", ["hourly", "every hour", "jede Stunde", "10 * * * *"]),
    ("Every 2 hours", "05-15 15:00", ["0 1-23/2 * * *"]),
    ("Every 2 weeks", "05-17 10:00", ["every 2 weeks on Friday at 10", "every other week on Friday 10:00"]),
    ("On day 1 of every month at 09:00", "06-01 09:00", ["every month on the 1st", "monatlich am 1. um 9"]),
    ("Every year on 17 May at 08:00", "05-17 08:00", ["every year on 17 May at 8", "0 8 17 5 *"]),
    ("At 09:00 on the last day of every month (0 9 l * *)", "05-31 09:00", ["0 9 L * *"]),
]


@pytest.mark.parametrize(("plainly", "first", "phrases"), REPEATING)
def test_a_rhythm_is_understood_and_said_back_in_plain_words(plainly, first, phrases):
    for when in phrases:
        schedule = read_schedule(when, NOW, BERLIN)
        assert (when, str(spell_rhythm(schedule, BERLIN)), runs(when)[0]) == (when, plainly, f"2030-{first}")
        assert render(spell_rhythm(schedule, BERLIN), "de") != plainly


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("20", "a time of day or a delay"),
        ("once a day", "'once' is not understood"),
        ("tomorrow night at 1", "name the date"),
        ("soon", "'soon' is not understood"),
        ("19:30 Tokyo time", "'tokyo time' is not understood"),
        ("at my usual time", "not understood"),
        ("tomorrow half 3", "night or in the afternoon"),
        ("tomorrow at three", "night or in the afternoon"),
        ("05/06/2030 10:00", "not understood"),
        ("every day at 8 except Sunday", "'except' is not understood"),
        ("every other Monday", "say how many"),
        ("every first Monday", "not understood"),
        ("today 08:00", "has passed. It is now Wednesday 2030-05-15 14:10"),
        ("2020-01-01 10:00", "has passed"),
        ("Monday 2030-05-17 10:00", "2030-05-17 is a Friday"),
        ("25:00", "hour must be"),
        ("30 February", "no such day"),
        ("this evening", "time of day is missing"),
        ("8:00 and 9:00", "name one time"),
        ("every 5 seconds", "at most once a minute"),
        ("every 2 hours on Monday", "needs a cron expression"),
        ("every month", "name the day"),
        ("61 * * * *", "Bad minute"),
        ("in 99999999999999 weeks", "Nothing was scheduled"),
    ],
)
def test_what_is_unclear_is_corrected_not_guessed(when, cause):
    with pytest.raises(ToolError, match=cause):
        read_schedule(when, NOW, BERLIN)


def test_a_time_around_midday_stays_around_midday():
    assert runs("morgen mittags um 11:30") == ["2030-05-16 11:30"]
    assert runs("morgen mittags um 1") == ["2030-05-16 13:00"]


def test_half_past_seven_in_bangkok_is_half_past_twelve_utc():
    start = read_schedule(
        "19:30", datetime(2030, 5, 15, 3, tzinfo=UTC).timestamp(), ZoneInfo("Asia/Bangkok")
    ).start
    assert datetime.fromtimestamp(start, UTC) == datetime(2030, 5, 15, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("when", "now", "expected"),
    [
        ("every day 08:00", "2030-03-30 07:00", ["30 08:00 CET", "31 08:00 CEST", "01 08:00 CEST"]),
        ("every 2 days at 8", "2030-03-30 07:00", ["30 08:00 CET", "01 08:00 CEST", "03 08:00 CEST"]),
        ("every day 02:30", "2030-03-30 01:00", ["30 02:30 CET", "31 03:00 CEST", "01 02:30 CEST"]),
        ("every day 02:30", "2030-10-26 01:00", ["26 02:30 CEST", "27 02:30 CEST", "28 02:30 CET"]),
        ("every hour", "2030-10-27 01:30", ["27 02:30 CEST", "27 02:30 CET", "27 03:30 CET"]),
        ("in 2 hours", "2030-03-31 01:30", ["31 04:30 CEST"]),
        ("02:30", "2030-03-31 01:00", ["31 03:30 CEST"]),
    ],
)
def test_a_change_of_the_clocks_neither_drops_nor_doubles_a_run(when, now, expected):
    assert runs(when, at(now), form="%d %H:%M %Z") == expected


def test_a_run_is_not_repeated_in_the_hour_that_comes_twice():
    second_pass = at("2030-10-27 02:10") + 3600
    assert runs("every day 02:30", second_pass, count=1) == ["2030-10-28 02:30"]


WORDS = (
    "every in at 0 2 9 31 19:30 am pm day weeks min month year May Monday next tomorrow 1st 1.5. * */5 L , -"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=6).map(" ".join))
def test_any_phrase_gives_times_ahead_or_a_correction(when):
    try:
        found = runs(when)
    except ToolError as error:
        found = [str(error.reason)]
    assert found[0].startswith("Nothing was scheduled") or "2030-05-15 14:10" <= found[0] <= found[-1]
