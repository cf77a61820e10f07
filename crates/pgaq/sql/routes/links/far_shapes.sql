-- The shapes of the queues behind a link, and who found them out: 'dblink' or 'daemon'.
-- SQL cannot open a connection by itself, so it needs one of those two.
create or replace function pgaq_private.far_shapes(
  l pgaq_private.links, out shapes jsonb, out via text
) language plpgsql as $$
declare
  report_lasts constant interval := interval '1 minute';  -- a daemon reports every 2 seconds
  -- A foreign server with the link's name is how a role that is no superuser gives dblink a
  -- password.
  server constant text := (select srvname from pg_foreign_server where srvname = l.name);
  fault text;
  reported boolean;
begin
  -- 1. Ask through dblink.
  select * into shapes, fault from pgaq_private.shapes_by_dblink(l, server);
  if shapes is not null then
    via := 'dblink';
    return;
  end if;

  -- 2. Ask a daemon. Unless dblink was set up for this very link, its failure is not the last word:
  -- the daemon may have a password or a network that the server lacks.
  if fault is null or server is null then
    l := pgaq_private.await_link_report(l);
    reported := coalesce(l.checked_at > clock_timestamp() - report_lasts, false);
    if reported then
      fault := null;
    end if;
  end if;

  -- 3. Give the daemon's answer, or say why there is none.
  fault := coalesce(fault, l.last_error);
  if fault is not null then
    raise exception 'link "%" does not work: %', l.name, fault
      using errcode = 'AQ105', hint = 'Check its URL, that pgaq is installed there, '
        'and the rights of the role that it logs in as.';
  elsif not reported and pgaq_private.daemon_runs() then
    raise exception 'no daemon has reported on link "%" yet', l.name
      using errcode = 'AQ106', hint = 'A daemon sees a link once it is committed, '
        'and its report is seen under READ COMMITTED. Or use `pgaq link test`.';
  elsif not reported then
    raise exception 'SQL cannot see behind link "%" without dblink or a running daemon', l.name
      using errcode = 'AQ106', hint = 'Start `pgaq run` and ask again, or use `pgaq link test`.';
  end if;
  shapes := l.shapes;
  via := 'daemon';
end $$;

-- Gives the shapes, or why the link failed; or neither if dblink cannot be used for this link.
create or replace function pgaq_private.shapes_by_dblink(
  l pgaq_private.links, server text, out shapes jsonb, out fault text
) language plpgsql as $$
declare
  dblink constant regnamespace := (select extnamespace from pg_extension where extname = 'dblink');
  detail text;
begin
  if dblink is not null then
    execute format('select shapes from %s.dblink($1, $2) far (shapes jsonb)', dblink) into shapes
    using coalesce(server, pgaq_private.with_connect_timeout(l.url)),
      'select pgaq_gate.queue_shapes()';
  end if;
exception
  when prohibited_sql_statement_attempted then
    return;  -- It wants a password, so it is not set up for this link.
  when others then
    get stacked diagnostics detail = pg_exception_detail;
    fault := concat_ws(': ', sqlerrm, nullif(detail, ''));
end $$;

-- Without a timeout, libpq waits for minutes on a host that does not answer.
create or replace function pgaq_private.with_connect_timeout(url text)
returns text language sql immutable as $$
  select case
    when url ~ 'connect_timeout' then url
    else url || case when url !~ e'^\\w+://' then ' ' when url ~ e'\\?' then '&' else '?' end
      || 'connect_timeout=10'
  end
$$;

-- The link once a running daemon has looked through it anew, so that a link or a far queue that was
-- made a moment ago is known; or the link as it is when patience runs out. One look serves a whole
-- statement. A transaction that keeps its snapshot would never see the report, and does not wait.
create or replace function pgaq_private.await_link_report(l pgaq_private.links)
returns pgaq_private.links language plpgsql as $$
declare
  patience constant interval := interval '10 seconds';
  poll_every constant interval := interval '50 ms';
  asked_at constant timestamptz := greatest(statement_timestamp(), transaction_timestamp());
  deadline constant timestamptz := clock_timestamp() + patience;
begin
  while (l.checked_at >= asked_at) is not true and clock_timestamp() < deadline
    and pgaq_private.reads_committed() and pgaq_private.daemon_runs()
  loop
    perform pg_sleep_for(poll_every);
    l := pgaq_private.link_named(l.name);
  end loop;
  return l;
end $$;

-- Whether a daemon has been heard from lately, which is within several of its heartbeats.
create or replace function pgaq_private.daemon_runs()
returns boolean language sql as $$
  select exists (
    select from pgaq_gate.daemons() where seen_at > clock_timestamp() - interval '30 seconds')
$$;
