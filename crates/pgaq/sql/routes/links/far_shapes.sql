-- The shapes of the queues behind a link, and who found them out.
--
-- dblink connects through the foreign server that has the link's name, if there is one: that is
-- how a role that is no superuser gives it a password.
create or replace function pgaq_private.far_shapes(l pgaq_private.links, out shapes jsonb, out via text)
language plpgsql as $$
declare
  dblink constant regnamespace := (select extnamespace from pg_extension where extname = 'dblink');
  server constant text := (select srvname from pg_foreign_server where srvname = l.name);
  fault text;
  reported boolean;
begin
  if dblink is not null then
    begin
      execute format('select shapes from %s.dblink($1, ''select pgaq_gate.queue_shapes()'') far (shapes jsonb)', dblink) into shapes
        using coalesce(server, l.url || case
          when l.url ~ 'connect_timeout' then '' when l.url !~ '^\w+://' then ' connect_timeout=10'
          when l.url ~ '\?' then '&connect_timeout=10' else '?connect_timeout=10' end);
      via := 'dblink';
      return;
    exception
      when prohibited_sql_statement_attempted then null;  -- it wants a password, so it is not set up for this link
      when others then
        get stacked diagnostics fault = pg_exception_detail;
        fault := concat_ws(': ', sqlerrm, nullif(fault, ''));
    end;
  end if;

  -- Without a foreign server, the daemon may have a password or a network that the server lacks.
  if fault is null or server is null then
    l := pgaq_private.link_after_a_look(l);
    reported := coalesce(l.checked_at > clock_timestamp() - interval '1 minute', false);
    fault := case when not reported then fault end;
  end if;

  if coalesce(fault, l.last_error) is not null then
    raise exception 'link "%" does not work: %', l.name, coalesce(fault, l.last_error)
      using errcode = 'AQ105', hint = 'Check its URL, that pgaq is installed there, and the rights of the role that it logs in as.';
  elsif not reported and pgaq_private.daemon_runs() then
    raise exception 'no daemon has reported on link "%" yet', l.name using errcode = 'AQ106',
      hint = 'A daemon sees a link once it is committed, and its report is seen under READ COMMITTED. Or use `pgaq link test`.';
  elsif not reported then
    raise exception 'SQL cannot see behind link "%" without dblink or a running daemon', l.name
      using errcode = 'AQ106', hint = 'Start `pgaq run` and ask again, or use `pgaq link test`.';
  end if;
  shapes := l.shapes;
  via := 'daemon';
end $$;
