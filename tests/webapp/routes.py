"""Who may use each route. A new route has to be listed here before the tests pass."""

from annotation.questions import current_questions
from projects.accounts.tokens import issue_set_up_link, issue_sign_in_link

ADMIN, RATER, EVALUATOR = {"admin"}, {"rater"}, {"evaluator"}
MEMBERS = ADMIN | RATER | EVALUATOR
SITE_ADMIN = {"site admin"}
SIGNED_IN = MEMBERS | SITE_ADMIN | {"another project's admin"}
ANYONE = SIGNED_IN | {"stranger"}


def secret_in(path):
    return {"secret": path.split("/")[2]}


def known_routes(world):
    """By name, the people admitted and the arguments, apart from the project's slug."""
    project, run, study = world.project, world.run, world.study

    def pk(row, **more):
        return {"pk": row.pk, **more}

    table = [
        (ANYONE, {}, "health api-docs api-schema language accounts:sign-in accounts:sign-out"),
        (ANYONE, secret_in(issue_sign_in_link(world.rater.user)), "accounts:link"),
        (ANYONE, secret_in(issue_set_up_link()), "accounts:set-up"),
        (ANYONE, secret_in(world.invitation_link), "join"),
        (ANYONE, secret_in(world.crowd_link), "crowd"),
        (SIGNED_IN, {}, "home accounts:account api-projects"),
        (RATER, pk(world.rater.user.tokens.get(purpose="api")), "accounts:revoke"),
        (SITE_ADMIN, {}, "compare demo status new-project join-as-admin"),
        (MEMBERS, {}, "overview api:project"),
        (MEMBERS, pk(world.clip), "api:clip-audio api:clip-video"),
        (MEMBERS, pk(world.clip), "api:clip-analysis api:clip-spectrogram"),
        (RATER | EVALUATOR, {}, """rating:consent api:consent headphones:check api:headphones
            api:headphones-volume api:headphones-example"""),
        (RATER | EVALUATOR, {"number": 1}, "api:headphones-trial api:headphones-trial-audio"),
        (RATER, {}, "rating:rate api:assignments api:rater-desk api:rater-standing"),
        (RATER, pk(world.assignment), """api:assignment api:assignment-annotation
            api:assignment-skip api:assignment-flag"""),
        (RATER, pk(current_questions(project)), "api:question-set"),
        (EVALUATOR, {}, "studies:judge api:sheets"),
        (EVALUATOR, pk(world.sheet), "api:sheet-ratings api:sheet-skip"),
        (EVALUATOR, {}, "api:completion"),
        (EVALUATOR, pk(study), "practice:practise api:practice-next"),
        (EVALUATOR, pk(world.practice), "api:practice-ratings api:practice-skip"),

        (ADMIN, {}, "settings delete-project audit people:list api:members api:invitations"),
        (ADMIN, pk(world.rater), "people:member people:link people:erase supervision:candidate"),
        (ADMIN, pk(world.rater), "supervision:resume"),
        (ADMIN, pk(project.invitations.get()), "people:withdraw"),
        (ADMIN, {}, "jobs:list api:jobs"),
        (ADMIN, pk(run.job), """jobs:detail jobs:panel jobs:cancel jobs:resume api:job
            api:job-cancel api:job-resume"""),

        (ADMIN, {}, "importing:list api:imports exporting:list api:exports api:export-captions"),
        (ADMIN, pk(world.batch), """importing:detail importing:report importing:undo api:import
            api:import-undo api:import-report"""),
        (ADMIN, pk(world.unstarted), """importing:discard api:import-files api:import-preview
            api:import-start"""),
        (ADMIN, {}, "comparing:new"),
        (ADMIN, pk(world.unstarted), "comparing:detail comparing:preview"),
        (ADMIN, pk(study), "studies:progress recruiting:link api:study-link"),
        (ADMIN, pk(world.export), """exporting:download exporting:delete api:export
            api:export-download"""),

        (ADMIN, {}, """supervision:clips supervision:change-clips supervision:dashboard
            supervision:raters-csv supervision:review supervision:accept-shown supervision:flags
            supervision:setup supervision:new-question
            supervision:switch-qualification api:clips
            api:clip-changes api:captions api:review-queue api:reviews api:open-flags api:questions
            api:rules"""),
        (ADMIN, pk(world.clip), "supervision:clip supervision:rule api:clip api:clip-ruling"),
        (ADMIN, pk(world.caption), """supervision:decide supervision:edit api:caption
            api:caption-review"""),
        (ADMIN, pk(project.questions.first()), """supervision:question supervision:move-question
            supervision:remove-question"""),
        (ADMIN, {"key": "sounds"}, "api:question"),
        (ADMIN, {}, "crowds:list api:crowd-links headphones:results api:headphone-checks"),
        (ADMIN, pk(project.crowd_links.first()), """crowds:link crowds:switch crowds:participants
            api:crowd-link api:participants"""),
        (ADMIN, pk(world.headphone_check), "headphones:retry api:headphone-check"),

        (ADMIN, {}, """dataset:overview dataset:tags dataset:merges
            dataset:merges-file api:statistics api:tagged-clips api:tag-merges
            api:tag-suggestions translation:list api:translation-services api:translations"""),
        (ADMIN, {"name": "splits.csv"}, "dataset:file"),
        (ADMIN, {"question": "sounds"}, "dataset:tagged"),
        (ADMIN, {"question": "sounds", "suffix": "csv"}, "dataset:tags-file"),
        (ADMIN, pk(world.merge), "dataset:merge api:tag-merge"),
        (ADMIN, pk(world.suggestion), "api:tag-suggestion"),
        (ADMIN, {"language": "zh"}, "translation:pairs translation:delete api:translation-pairs"),
        (ADMIN, pk(world.caption, language="zh"), "translation:correct api:translation"),

        (ADMIN, {}, """snapshots:list api:snapshots training:list training:compare training:upload
            training:start-experiment api:runs api:model-upload api:experiments inference:try
            api:hearings"""),
        (ADMIN, {"number": 1}, "snapshots:delete training:experiment training:table"),
        (ADMIN, pk(run), """training:run training:learning training:download training:delete
            api:run api:run-model"""),
        (ADMIN, {}, "captioners:list api:captioners api:captioner-trials api:captioner-systems"),
        (ADMIN, pk(world.captioner_system), "captioners:system captioners:retry"),
        (ADMIN, {}, """drafts:drafts drafts:delete api:drafts api:draft-file api:draft-effects
            varied:first api:varied-clips"""),
        (ADMIN, pk(world.drafting), "drafts:retry"),
        (ADMIN, pk(world.captioned), """inference:result inference:audio inference:delete
            api:hearing"""),
        (ADMIN, pk(world.captioned, suffix="vtt"), "api:hearing-file"),

        (ADMIN, {}, "scoring:leaderboard scoring:new scoring:upload api:leaderboards api:systems"),
        (ADMIN, pk(world.leaderboard), """scoring:detail scoring:settings scoring:clips
            scoring:clips-csv api:leaderboard api:leaderboard-scores"""),
        (ADMIN, pk(world.leaderboard, name="scores", suffix="csv"), "scoring:table"),
        (ADMIN, pk(world.leaderboard), "scoring:delete scoring:chart"),
        (ADMIN, pk(run.system), """scoring:system-captions scoring:system-delete
            api:system api:system-captions"""),
        (ADMIN, {}, "studies:list studies:new studies:planner api:studies"),
        (ADMIN, {}, "reports:list api:reports"),
        (ADMIN, pk(study), "reports:study"),
        (ADMIN, pk(study), """studies:detail studies:wording studies:analyse studies:close
            studies:reopen studies:delete studies:ratings api:study api:study-close
            api:study-reopen api:study-analysis api:study-ratings"""),
        (ADMIN, pk(study), "audits:choose audits:kept api:study-kept"),
        (ADMIN, pk(study, number=0), "studies:chart"),
        (ADMIN, pk(study, name="study-means", extension="csv"), "studies:table"),
        (ADMIN, pk(study), """recruiting:links api:study-links practice:list practice:new
            api:practice-sheets"""),
        (ADMIN, pk(world.practice), """practice:answer practice:explain practice:delete
            api:practice-sheet api:practice-expected"""),
        (ADMIN, pk(world.report), """reports:page reports:tables reports:delete api:report-page
            api:report-tables"""),
    ]  # fmt: skip
    return {name: (who, arguments) for who, arguments, names in table for name in names.split()}
