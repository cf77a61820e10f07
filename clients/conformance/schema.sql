-- What handlers write, and the ways in which the driver makes such a write go wrong.
create table effects (n int not null, attempt int not null);
create table traps (n int primary key, kind text not null);

create function spring_trap() returns trigger language plpgsql as $$
declare
  trap constant text := (select kind from traps where n = new.n);
begin
  if tg_when = 'AFTER' and trap = 'refuse_commit' then
    raise exception 'probe refused at commit';
  elsif tg_when = 'BEFORE' then
    -- The proxy counts the round trips between these.
    raise notice 'effect of job <%>', new.n;
    if trap = 'hang' then
      perform pg_sleep(3600);
    end if;
  end if;
  return new;
end $$;

create trigger at_once before insert on effects for each row execute function spring_trap();
create constraint trigger at_commit after insert on effects initially deferred
  for each row execute function spring_trap();
