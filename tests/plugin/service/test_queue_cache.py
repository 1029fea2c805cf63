from support.committee import Committee
from support.factories import day

from chairside.plugin.service.queue_cache import load_queue


def test_a_queue_is_kept_until_anything_that_it_is_made_from_changes(mailbox):
    def mark_a_flag_as_handled():
        with service.store.writing() as connection:
            report = next(report for report in pat.reports(connection) if report.flags)
            pat.set_handled(connection, report, report.flags[0], True)

    def change_a_rating():
        service.add(*service.reviews(3, (9,), on=3))
        service.settle()

    with Committee() as service:
        service.settle()
        pat = service.chair_view("pat")
        for change in (
            change_a_rating,
            mark_a_flag_as_handled,
            # These two hold before any report is made again.
            lambda: service.add(service.paper(4, conflicts=service.people("pat"), at=day(2))),
            lambda: service.add(service.paper(7)),
        ):
            kept = service.read(load_queue, pat)
            assert service.read(load_queue, pat) is kept
            change()
            now = service.read(load_queue, pat)
            assert (now.entries, now.awaited) == service.read(pat.queue_and_awaited)
            assert (now.entries, now.awaited) != (kept.entries, kept.awaited)
