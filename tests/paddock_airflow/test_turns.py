import asyncio


def test_a_caller_who_is_slow_to_send_holds_up_nobody(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from paddock_airflow.turns import Turns

    async def echo(scope, receive, send):
        await send(await receive())

    async def both():
        turns, scope = Turns(echo), {"type": "http", "method": "POST", "path": "/api/v2/pools"}
        silent, prompt, answers = asyncio.Queue(), asyncio.Queue(), asyncio.Queue()
        slow = asyncio.create_task(turns(scope, silent.get, answers.put))
        await asyncio.sleep(0)
        prompt.put_nowait({"body": b"whole"})
        await asyncio.wait_for(turns(scope, prompt.get, answers.put), 10)
        slow.cancel()
        return answers.get_nowait()

    assert asyncio.run(both()) == {"body": b"whole"}
