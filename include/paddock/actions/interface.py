"""Every action as a method."""

from paddock.actions.actor import Actor
from paddock.actions.annotate import annotate
from paddock.actions.battles import battle, battles_of, people_cases, rejudge, start_battles
from paddock.actions.chat import chat
from paddock.actions.check import check
from paddock.actions.deactivate import deactivate
from paddock.actions.dry_run import plan_tournament
from paddock.actions.exchange import export_battles, import_battles
from paddock.actions.figures import metrics, usage
from paddock.actions.groups import group, keep_judge_record, set_group, upload_chats
from paddock.actions.keys import create_key, limit_key, list_keys, revoke_key
from paddock.actions.pin import pin
from paddock.actions.promote import promote, remove_name, roll_back
from paddock.actions.read import (
    get,
    leaderboard,
    logs,
    models,
    page_of_log,
    page_of_records,
    rating_history,
    service_log,
)
from paddock.actions.redeploy import redeploy
from paddock.actions.runs import reconcile, retire, run
from paddock.actions.submit import parse, resubmit, submit, submitted
from paddock.actions.teardown import teardown
from paddock.actions.tournaments import (
    add_to_tournament,
    cancel_tournament,
    page_of_tournaments,
    run_tournament,
    start_comparison,
    tournament,
    tournament_replies,
    tournaments,
)
from paddock.actions.traffic import names, traffic
from paddock.actions.unshare import unshare
from paddock.actions.vote import ask, feedback, vote


class Actions(Actor):
    """Every action is a method here. The client's method for one has the same name and arguments."""

    parse = parse
    submit = submit
    resubmit = resubmit
    submitted = submitted
    check = check
    deactivate = deactivate
    redeploy = redeploy
    unshare = unshare
    teardown = teardown
    annotate = annotate
    pin = pin
    promote = promote
    roll_back = roll_back
    remove_name = remove_name
    traffic = traffic
    names = names
    chat = chat
    ask = ask
    vote = vote
    feedback = feedback
    battles_of = battles_of
    battle = battle
    people_cases = people_cases
    start_battles = start_battles
    rejudge = rejudge
    group = group
    set_group = set_group
    upload_chats = upload_chats
    keep_judge_record = keep_judge_record
    export_battles = export_battles
    import_battles = import_battles
    create_key = create_key
    limit_key = limit_key
    list_keys = list_keys
    revoke_key = revoke_key
    run_tournament = run_tournament
    plan_tournament = plan_tournament
    add_to_tournament = add_to_tournament
    cancel_tournament = cancel_tournament
    start_comparison = start_comparison
    tournament = tournament
    tournaments = tournaments
    page_of_tournaments = page_of_tournaments
    tournament_replies = tournament_replies
    retire = retire
    reconcile = reconcile
    run = run
    get = get
    models = models
    leaderboard = leaderboard
    page_of_records = page_of_records
    logs = logs
    page_of_log = page_of_log
    service_log = service_log
    rating_history = rating_history
    usage = usage
    metrics = metrics
