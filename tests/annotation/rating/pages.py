"""Drives the rater's page."""

from playwright.sync_api import expect

from tests.annotation.rating.working import ANSWERS


def open_rating(page_of, rater, **options):
    page = page_of(rater, **options)
    page.goto(f"/p/{rater.project.slug}/rate/")
    expect(page.locator("#work")).to_be_visible()
    return page


def write(page, caption, answers=ANSWERS):
    """Both steps, up to the last Enter, with the keyboard alone."""
    expect(page.locator("#answer-sounds")).to_be_focused()
    for answer in answers.values():
        page.keyboard.insert_text(answer)
        page.keyboard.press("Enter")
    page.keyboard.insert_text(caption)


def media(page, expression):
    """The value of an expression about `media`, the element that plays."""
    return page.locator(".player-screen > *").evaluate(f"media => {expression}")


def wait_for_clip(page, clip):
    expect(page.locator(f".player-screen > [src*='/clips/{clip.pk}/']")).to_be_attached()


def pause(page):
    """Long enough that the same key again does not count as doubled."""
    page.wait_for_timeout(700)
