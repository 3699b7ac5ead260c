import calendar
import itertools
import os
import random
import shutil
import time
import zoneinfo
from datetime import UTC, datetime, timedelta
from pathlib import Path

import harness
import pytest
from packs.shipped import remote

import isthmus

DATABASE = Path("/usr/share/zoneinfo")
CIVIL = ["year", "month", "day", "hour", "minute", "second"]
FIELDS = ["epoch_seconds", *CIVIL, "weekday", "offset", "abbreviation"]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = 86400
# Half-hour and negative saving, a skipped day, gaps at midnight, and odd rules.
ODD_ZONES = [
    "Africa/Casablanca",
    "America/New_York",
    "America/Nuuk",
    "America/Sao_Paulo",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Europe/Dublin",
    "Pacific/Apia",
]


@pytest.fixture(scope="module", autouse=True)
def same_database():
    """A Python may bring a database of its own, of another version."""
    zoneinfo.reset_tzpath([str(DATABASE)])
    zoneinfo.ZoneInfo.clear_cache()
    yield
    zoneinfo.reset_tzpath()


@pytest.fixture(scope="module")
def pack(host):
    return host.load("datetime")


@pytest.fixture(scope="module")
def own():
    """In this process, for many more cases."""
    return isthmus.load("datetime")


def local(seconds, zone):
    return (EPOCH + timedelta(seconds=seconds)).astimezone(zoneinfo.ZoneInfo(zone))


def expected_fields(seconds, zone):
    it = local(seconds, zone)
    offset = it.utcoffset().total_seconds()
    return [seconds, *it.timetuple()[:6], it.isoweekday(), offset, it.tzname()]


def fields(moment):
    return [getattr(moment, name) for name in FIELDS]


def transitions(zone, years):
    """The first second of each new offset, from one month's start to the next."""
    for year in years:
        starts = [
            calendar.timegm((year + month // 12, month % 12 + 1, 1, 0, 0, 0)) for month in range(13)
        ]
        for low, high in itertools.pairwise(starts):
            before = local(low, zone).utcoffset()
            if before == local(high, zone).utcoffset():
                continue
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (
                    (middle, high) if local(middle, zone).utcoffset() == before else (low, middle)
                )
            yield high


def check_wall_time(pack, wall, zone):
    """Gives whether it is in a gap or an overlap."""
    civil = dict(zip(CIVIL, wall.timetuple(), strict=False))
    folds = [wall.replace(tzinfo=zoneinfo.ZoneInfo(zone), fold=fold).timestamp() for fold in (0, 1)]
    for resolve, seconds in [(None, folds[0]), ("earlier", min(folds)), ("later", max(folds))]:
        made = pack.DateTime(**civil, zone=zone, resolve=resolve)
        assert made.epoch_seconds == seconds, (zone, wall, resolve)
    return folds[0] != folds[1]


def check_transitions(pack, zone, years):
    unusual = 0
    for change in transitions(zone, years):
        for seconds in (change - 1, change):
            assert fields(pack.from_epoch(seconds, zone)) == expected_fields(seconds, zone), zone
        last, first = (local(each, zone).replace(tzinfo=None) for each in (change - 1, change))
        tick = timedelta(seconds=1)
        walls = (last, last + tick, first - tick, first)
        unusual += sum(check_wall_time(pack, wall, zone) for wall in walls)
    return unusual


def test_every_zone_agrees_with_zoneinfo(own):
    generator = random.Random(1)
    zones = sorted(zoneinfo.available_timezones())
    unusual = 0
    for zone in zones:
        for span in (2**31, 2**32, 6 * 10**10):
            seconds = generator.randrange(-span, span)
            assert fields(own.from_epoch(seconds, zone)) == expected_fields(seconds, zone), zone
        years = range(1880, 2100) if harness.FULL else [generator.randrange(1915, 2030), 2040]
        unusual += check_transitions(own, zone, [*years, 9998] if harness.FULL else years)
    assert len(zones) > 400 and unusual > 1000


@pytest.mark.parametrize("zone", ODD_ZONES)
def test_gaps_and_overlaps_agree_with_zoneinfo(pack, zone):
    assert check_transitions(pack, zone, [1985, 2011, 2050]) > 0


def test_a_gap_or_an_overlap_can_be_refused(host, pack):
    place = {"year": 2024, "minute": 30, "zone": "America/New_York", "resolve": "reject"}
    with host.raises("ValueError", "2024-03-10T02:30:00 does not exist in America/New_York"):
        pack.DateTime(month=3, day=10, hour=2, **place)
    with host.raises("ValueError", "2024-11-03T01:30:00 occurs twice"):
        pack.DateTime(month=11, day=3, hour=1, **place)
    before = pack.DateTime(month=3, day=9, hour=2, **place)
    with host.raises("ValueError", "does not exist"):
        before.add(days=1, resolve="reject")
    with host.raises("ValueError", '"first"', '"earlier"'):
        before.add(days=1, resolve="first")


@pytest.mark.parametrize(
    ("start", "period", "end"),
    [
        ("2024-03-09T12:00:00-05:00", {"days": 1}, "2024-03-10T12:00:00-04:00"),
        ("2024-03-09T12:00:00-05:00", {"hours": 24}, "2024-03-10T13:00:00-04:00"),
        ("2024-03-09T02:30:00-05:00", {"days": 1}, "2024-03-10T03:30:00-04:00"),
        ("2024-11-03T01:30:00-05:00", {"minutes": 1}, "2024-11-03T01:31:00-05:00"),
        ("2024-11-03T01:30:00-05:00", {}, "2024-11-03T01:30:00-05:00"),
        ("2024-01-31T00:00:00-05:00", {"months": 1}, "2024-02-29T00:00:00-05:00"),
        ("2024-02-29T00:00:00-05:00", {"years": -1, "weeks": 1}, "2023-03-07T00:00:00-05:00"),
        ("2024-01-01T00:00:00-05:00", {"nanoseconds": -1}, "2023-12-31T23:59:59.999999999-05:00"),
        ("2024-01-01T00:00:00.5-05:00", {"nanoseconds": 15 * 10**8}, "2024-01-01T00:00:02-05:00"),
    ],
)
def test_adding_a_period(pack, start, period, end):
    moment = pack.parse(start).in_zone("America/New_York")
    assert (moment.add(**period).format(), moment.format()) == (end, start)


def test_random_periods_agree_with_zoneinfo(own):
    generator = random.Random(2)
    for _ in range(2000):
        zone, seconds = generator.choice(ODD_ZONES), generator.randrange(2**31)
        months, days, minutes = (generator.randint(-span, span) or 1 for span in (300, 500, 9000))
        start = local(seconds, zone)
        year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
        day = min(start.day, calendar.monthrange(year, month + 1)[1])
        moved = start.replace(year, month + 1, day, fold=0) + timedelta(days)
        got = own.from_epoch(seconds, zone).add(months=months, days=days, minutes=minutes)
        assert fields(got) == expected_fields(moved.timestamp() + minutes * 60, zone)


def test_nothing_overflows(host, pack):
    first, last = pack.parse("0000-01-01T00:00:00Z"), pack.parse("9999-12-31T23:59:59.999999999Z")
    assert first.add(years=10000, days=-1).format() == "9999-12-31T00:00:00Z"
    actions = [
        lambda: first.add(nanoseconds=-1),
        lambda: last.add(nanoseconds=1),
        lambda: last.in_zone("Asia/Tokyo"),
        lambda: pack.from_epoch(2**63 - 1, "Europe/Paris"),
        lambda: pack.from_epoch(-(2**63), "UTC"),
    ]
    for unit in ("years", "months", "weeks", "days", "hours", "minutes", "seconds"):
        for count in (2**63 - 1, -(2**63), 10**12, -(10**11)):
            actions.append(lambda period={unit: count}: first.add(**period))
    for action in actions:
        with host.raises("OverflowError", "years 0 to 9999"):
            action()
    assert last.add(nanoseconds=-(2**63)).year == 9707


@pytest.mark.parametrize(
    ("text", "formatted", "zone"),
    [
        ("1985-04-12T23:20:50.52Z", None, "UTC"),
        ("1996-12-19T16:39:57-08:00", None, "-08:00"),
        ("1937-01-01T12:00:27.87+00:20", None, "+00:20"),
        ("1969-12-31T23:59:59.000000001-00:01", None, "-00:01"),
        ("2024-02-29t01:02:03.1234567899z", "2024-02-29T01:02:03.123456789Z", "UTC"),
        ("2024-02-29 01:02:03.000-00:00", "2024-02-29T01:02:03Z", "UTC"),
        ("1990-12-31T15:59:60-08:00", "1990-12-31T15:59:59-08:00", "-08:00"),
    ],
)
def test_rfc_3339_is_read_and_written(pack, text, formatted, zone):
    moment = pack.parse(text)
    assert (moment.format(), moment.zone) == (formatted or text, zone)
    assert moment.epoch_seconds == (datetime.fromisoformat(formatted or text) - EPOCH) // timedelta(
        seconds=1
    )


def test_what_is_not_rfc_3339_is_refused(host, pack):
    for text, cause in [
        ("", "start as"),
        ("2024-01-01", "start as"),
        (" 2024-01-01T00:00:00Z", "start as"),
        ("2024-1-01T00:00:00Z", "start as"),
        ("2024-01-01T00:00:00", "end in Z"),
        ("2024-01-01T00:00:00Z\0", "end in Z"),
        ("2024-01-01T00:00:00.Z", "end in Z"),
        ("2024-01-01T00:00:00+0100", "end in Z"),
        ("2024-01-01T00:00:00+24:00", "end in Z"),
        ("2023-02-29T00:00:00Z", "day 29 is out of range (1 to 28)"),
        ("2024-13-01T00:00:00Z", "month 13"),
        ("2024-01-01T24:00:00Z", "hour 24"),
        ("2024-01-01T12:00:60Z", "second 60"),
    ]:
        with host.raises("ValueError", "not an RFC 3339 timestamp", cause):
            pack.parse(text)


@pytest.mark.parametrize("zone", ["Africa/Monrovia", "America/New_York", "Asia/Kolkata"])
def test_an_offset_with_seconds_keeps_its_instant_as_text(pack, zone):
    moment = pack.DateTime(year=1800, month=1, day=1, zone=zone)
    assert moment.offset % 60 != 0
    assert datetime.fromisoformat(moment.format()).timestamp() == moment.epoch_seconds


def test_a_zone_is_never_a_path(host, pack, tmp_path):
    file = shutil.copy(DATABASE / "Asia/Tokyo", tmp_path / "Tokyo")
    paths = [str(file), os.path.relpath(file, DATABASE), f"file:{file}", "Asia/../Asia/Tokyo"]
    others = ["", "Asia", "Asia//Tokyo", "Asia/Tokyo\0", "Mars/Olympus", "leapseconds", "A" * 5000]
    for name in [*paths, *others, "libc:localtime", "+5:30", "+24:00"]:
        with host.raises("ValueError", "unknown time zone"):
            pack.now(name)


def test_wrong_fields_are_refused(host, pack):
    date = {"year": 2023, "month": 2, "day": 28, "zone": "UTC"}
    for name, value in [("day", 29), ("month", 0), ("year", 2**40), ("nanosecond", 10**9)]:
        with host.raises("ValueError", f"{name} {value} is out of range"):
            pack.DateTime(**date | {name: value})
    with host.raises("TypeError", "hours"):
        pack.DateTime(**date, hours=1)
    with host.raises("TypeError", "day"):
        pack.DateTime(**date).add(day=1)
    with host.raises("TypeError", "days"):
        pack.DateTime(**date).add(days=0.5)
    with host.raises("TypeError"):
        pack.DateTime(**date).add(1)
    with host.raises("TypeError", "expected a DateTime"):
        pack.DateTime(**date).seconds_until(5)


def test_two_compare_by_their_instants(host, pack):
    tokyo = pack.parse("2024-01-01T09:00:00.5+09:00")
    same, later = tokyo.in_zone("UTC"), tokyo.in_zone("UTC").add(nanoseconds=1)
    sources = {
        "python": "[$0 == $1, $0 < $1, $0 <= $1]",
        "node": "[$0.equals($1), $0 < $1, $0 <= $1]",
        "lua": "{$0 == $1, $0 < $1, $0 <= $1}",
    }
    assert host.choose(tokyo, same, **sources) == [True, False, True]
    assert host.choose(tokyo, later, **sources) == [False, True, True]
    assert host.choose(later, tokyo, **sources) == [False, False, False]
    assert tokyo.seconds_until(pack.parse("2024-01-01T00:00:02Z")) == 1.5
    assert host.show(tokyo) == "2024-01-01T09:00:00.5+09:00"


def test_the_clocks_are_the_systems(pack):
    before = time.time_ns(), time.monotonic()
    now, ticks = pack.now("UTC"), pack.monotonic()
    assert before[1] <= ticks <= time.monotonic()
    # The wall clock may be stepped meanwhile.
    assert abs(now.epoch_seconds - before[0] // 10**9) < DAY


@pytest.mark.parametrize(
    ("variable", "zone", "offset"),
    [
        ("Asia/Tokyo", "Asia/Tokyo", 9),
        (":/usr/share/zoneinfo/Asia/Tokyo", "Asia/Tokyo", 9),
        ("{}/link", "Asia/Tokyo", 9),
        ("{}/copy", "localtime", 9),
        ("", "UTC", 0),
    ],
)
def test_tz_names_the_system_zone(variable, zone, offset, tmp_path):
    (tmp_path / "link").symlink_to(DATABASE / "Asia/Tokyo")
    shutil.copy(DATABASE / "Asia/Tokyo", tmp_path / "copy")
    with remote.start("lua", TZ=variable.format(tmp_path)) as host:
        pack = host.load("datetime")
        moment = pack.DateTime(year=2024, month=1, day=1).add(days=1)
        assert (pack.system_zone(), moment.zone, moment.offset) == (zone, zone, offset * 3600)


def test_without_tz_the_system_zone_is_the_c_librarys(pack):
    printed = harness.output_of(
        harness.run(["env", "-u", "TZ", "date", "-d@1720000000", "+%F %H"], preload=False)
    )
    moment = pack.from_epoch(1720000000)
    assert printed.strip() == moment.format()[:13].replace("T", " ")
    assert moment.zone == pack.system_zone() == pack.now().zone


def test_a_tz_that_names_no_zone_is_not_taken_for_utc():
    with remote.start("lua", TZ="JST-9") as host:
        pack = host.load("datetime")
        with host.raises("ValueError", 'TZ is "JST-9"'):
            pack.now()
        assert pack.now("Asia/Tokyo").offset == 9 * 3600


def test_a_python_datetime_is_a_value(own):
    moment = own.from_epoch(0, "Asia/Tokyo")
    assert len({moment, moment.in_zone("UTC"), moment.add(seconds=1)}) == 2
    assert repr(moment) == "DateTime(1970-01-01T09:00:00+09:00 Asia/Tokyo)"
    with pytest.raises(AttributeError):
        moment.year = 1
