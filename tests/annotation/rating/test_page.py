import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotation.models import Caption, Example, Flag
from projects.models import Role
from tests.accessibility import serious_faults
from tests.annotation.rating.pages import open_rating, wait_for_clip, write
from tests.annotation.rating.working import ANSWERS, let_time_pass, rate, set_rules, want_raters
from tests.factories import client_of, make_clip, make_member

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def clips(project):
    return [make_clip(project) for _ in range(3)]


def sign_in_as(page, member):
    session = client_of(member).cookies["sessionid"].value
    page.context.add_cookies(
        [{"name": "sessionid", "value": session, "url": page.url.split("/p/")[0]}]
    )


def test_the_whole_job_works_from_the_keyboard(page_of, project, rater, clips):
    set_rules(project, require_listening=True, guidelines={"en": "Say <b>what</b> you hear."})
    page = open_rating(page_of, rater)
    write(page, "A man in a red coat hums.")
    expect(page.locator("#own-answers dd")).to_have_text(list(ANSWERS.values()))
    page.keyboard.press("F1")
    expect(page.get_by_text("Say <b>what</b> you hear.")).to_be_visible()
    page.keyboard.press("F1")
    expect(page.locator("#caption")).to_be_focused()
    page.keyboard.press("Alt+r")
    expect(page.get_by_text("Heard", exact=True)).to_be_visible()
    page.keyboard.press("Enter")

    wait_for_clip(page, clips[1])
    expect(page.locator("#warnings")).to_contain_text("not the sound: red.")
    expect(page.locator("#summary")).to_contain_text("1 done · 2 left · ")
    page.keyboard.type("hum")
    page.keyboard.press("Alt+z")
    expect(page.locator("#caption")).to_have_value("A man in a red coat hums.")
    page.keyboard.press("Control+a")
    page.keyboard.type("A man hums.\n")
    expect(page.locator("#answer-sounds")).to_have_value("hum")

    page.keyboard.press("Alt+n")
    wait_for_clip(page, clips[2])
    for key in ("Alt+x", "ArrowRight", "Tab", "x", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="That is all for now")).to_be_focused()

    caption = project.captions.get()
    assert (caption.text, caption.answers, caption.clip) == ("A man hums.", ANSWERS, clips[0])
    assert caption.revisions.get().text == "A man in a red coat hums."
    assert list(Flag.objects.values_list("clip", "reason", "note")) == [
        (clips[2].pk, "broken", "x")
    ]


def test_enter_that_confirms_a_candidate_does_nothing_else(page_of, project, rater, clips):
    page = open_rating(page_of, rater)
    input_method = page.context.new_cdp_session(page)

    def compose(pinyin, characters, box):
        input_method.send(
            "Input.imeSetComposition", {"text": pinyin, "selectionStart": 1, "selectionEnd": 1}
        )
        enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}
        input_method.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
        input_method.send("Input.insertText", {"text": characters})
        # Safari's order: the composition is over by the time its Enter arrives.
        input_method.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})
        expect(page.locator(box)).to_be_focused()
        expect(page.locator(box)).to_have_value(characters)

    compose("gou jiao", "狗叫", "#answer-sounds")
    for _question in ANSWERS:
        page.keyboard.press("Enter")
    compose("gou zai jiao", "狗在叫", "#caption")
    page.keyboard.insert_text("。")
    page.keyboard.press("Enter")
    wait_for_clip(page, clips[1])
    caption = project.captions.get()
    assert (caption.text, caption.revisions.count()) == ("狗在叫。", 0)


def test_answers_complete_from_the_raters_own(page_of, project, rater, clips):
    rate(make_member(project, Role.RATER), answers={"sounds": "bell"})
    rate(rater, answers={"sounds": "barking, birds"})
    page = open_rating(page_of, rater)
    page.keyboard.type("wind, b")
    expect(page.get_by_role("option")).to_have_text(["barking", "birds"])
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#answer-sounds")).to_have_value("wind, birds")
    expect(page.locator("#answer-sounds")).to_be_focused()
    page.keyboard.type("\n\n\n\nWind blows.\n")
    wait_for_clip(page, clips[2])
    page.keyboard.type("w")
    expect(page.get_by_role("option")).to_have_text(["wind"])


def test_unsent_work_outlives_a_lost_connection_and_a_reload(page_of, project, rater, clips):
    page = open_rating(page_of, rater)
    write(page, "A tone sounds.")
    page.route("**/annotation/", lambda route: route.abort("internetdisconnected"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.reload()
    expect(page.locator("#caption")).to_have_value("A tone sounds.")
    assert not project.captions.exists()

    # This time the server stores it, and it is the answer that is lost.
    page.route("**/annotation/", lambda route: (route.fetch(), route.abort()))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/annotation/")
    page.get_by_role("button", name="Try again").click()
    wait_for_clip(page, clips[1])
    assert list(project.captions.values_list("text", "answers")) == [("A tone sounds.", ANSWERS)]


def test_a_submit_made_offline_goes_out_with_the_network(page_of, project, rater, clips):
    page = open_rating(page_of, rater)
    write(page, "A tone sounds.")
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    wait_for_clip(page, clips[1])
    assert project.captions.get().text == "A tone sounds."


def test_unsent_work_outlives_the_session_and_the_slot(page_of, project, rater, clips):
    want_raters(project, 1)
    other = make_member(project, Role.RATER)
    with (page := page_of(rater)).expect_response("**/desk/"):
        page.goto("/p/ward/rate/")
    write(page, "A tone sounds.")
    Session.objects.all().delete()
    page.keyboard.press("Enter")
    expect(page.locator("#error").get_by_role("link", name="Sign in")).to_be_visible()

    let_time_pass(hours=1)
    sign_in_as(page, other)
    page.reload()
    wait_for_clip(page, clips[0])
    expect(page.locator("#answer-sounds")).to_have_value("")
    sign_in_as(page, rater)
    page.reload()
    expect(page.locator("#caption")).to_have_value("A tone sounds.")
    page.keyboard.press("Enter")
    expect(page.locator("#answer-sounds")).to_be_focused()
    assert rater.captions.get().state == Caption.State.SURPLUS


def test_a_caption_sent_back_comes_first_with_its_comment(page_of, project, rater, clips):
    caption = rate(rater, "Noise.").caption
    caption.reviews.create(decision="return", comment="Which noise?")
    project.captions.update(state=Caption.State.RETURNED)
    page = open_rating(page_of, rater)
    expect(page.locator("#sent-back")).to_contain_text("Which noise?")
    page.keyboard.press("Alt+n")
    wait_for_clip(page, clips[1])

    assert project.captions.get().state == Caption.State.UNREVIEWED  # Left as it is.
    page.keyboard.press("Alt+c")
    expect(page.get_by_role("button", name="Noise.")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_be_focused()
    page.keyboard.type(" A steady tone.\n")
    wait_for_clip(page, clips[1])
    caption.refresh_from_db()
    assert (caption.text, caption.state) == ("Noise. A steady tone.", Caption.State.UNREVIEWED)


def test_it_works_on_a_phone_in_chinese(page_of, project, rater, clips):
    screen = {"width": 360, "height": 640}
    page = open_rating(
        page_of, rater, viewport=screen, is_mobile=True, has_touch=True, locale="zh-CN"
    )
    page.get_by_label("你听见了什么声音").fill("蜂鸣" * 40)
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    page.get_by_role("button", name="写描述").tap()
    page.get_by_label("用一句话描述").fill("A tone sounds.")
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    page.get_by_role("button", name="提交").tap()
    wait_for_clip(page, clips[1])
    assert project.captions.get().answers["sounds"] == "蜂鸣" * 40


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page_of, project, rater, clips, scheme):
    Example.objects.create(clip=clips[2], text={"en": "A steady tone."})
    rate(rater)
    set_rules(project, consent={"en": "Your captions will be published."})
    page = page_of(rater, color_scheme=scheme)
    page.goto("/p/ward/rate/")
    faults = serious_faults(page)
    page.get_by_role("button", name="I agree").click()
    for key, shown in [
        ("ArrowDown", "[role=option]"),
        ("F1", "#guidelines"),
        ("Alt+x", "#flag"),
        ("Alt+c", "#recent"),
    ]:
        expect(page.locator("#answer-sounds")).to_be_focused()
        page.keyboard.press(key)
        expect(page.locator(shown)).to_be_visible()
        faults += serious_faults(page)
        page.keyboard.press("Escape")
    write(page, "")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has no words")
    assert faults + serious_faults(page) == []
