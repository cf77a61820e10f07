-- Oracle's constants, as functions that PostgreSQL folds into their values. Those are the values of
-- Oracle's C interface, where that has them.

-- Visibility.
create or replace function dbms_aq.immediate() returns int immutable return 1;
create or replace function dbms_aq.on_commit() returns int immutable return 2;

-- Dequeue modes.
create or replace function dbms_aq.browse() returns int immutable return 1;
create or replace function dbms_aq.locked() returns int immutable return 2;
create or replace function dbms_aq.remove() returns int immutable return 3;
create or replace function dbms_aq.remove_nodata() returns int immutable return 4;

-- Navigation.
create or replace function dbms_aq.first_message() returns int immutable return 1;
create or replace function dbms_aq.next_transaction() returns int immutable return 2;
create or replace function dbms_aq.next_message() returns int immutable return 3;
create or replace function dbms_aq.first_message_multi_group() returns int immutable return 4;
create or replace function dbms_aq.next_message_multi_group() returns int immutable return 5;
create or replace function dbms_aq.first_message_one_group() returns int immutable return 1;
create or replace function dbms_aq.next_message_one_group() returns int immutable return 3;

-- A message's states. Oracle has two names for the second.
create or replace function dbms_aq.ready() returns int immutable return 0;
create or replace function dbms_aq.waiting() returns int immutable return 1;
create or replace function dbms_aq.wait() returns int immutable return 1;
create or replace function dbms_aq.processed() returns int immutable return 2;
create or replace function dbms_aq.expired() returns int immutable return 3;

-- A wait, a delay and an expiration, in place of a number of seconds.
create or replace function dbms_aq.no_wait() returns int immutable return 0;
create or replace function dbms_aq.forever() returns int immutable return -1;
create or replace function dbms_aq.no_delay() returns int immutable return 0;
create or replace function dbms_aq.never() returns int immutable return -1;

-- Sequence deviation, which is refused.
create or replace function dbms_aq.before() returns int immutable return 2;
create or replace function dbms_aq.top() returns int immutable return 3;

-- Delivery modes.
create or replace function dbms_aq.persistent() returns int immutable return 1;
create or replace function dbms_aq.buffered() returns int immutable return 2;
create or replace function dbms_aq.persistent_or_buffered() returns int immutable return 3;

-- A registration's namespace.
create or replace function dbms_aq.namespace_anonymous() returns int immutable return 0;
create or replace function dbms_aq.namespace_aq() returns int immutable return 1;

-- What a sys.aq$_jms_message holds.
create or replace function dbms_aq.jms_text_message() returns int immutable return 0;
create or replace function dbms_aq.jms_bytes_message() returns int immutable return 1;
create or replace function dbms_aq.jms_stream_message() returns int immutable return 2;
create or replace function dbms_aq.jms_map_message() returns int immutable return 3;
create or replace function dbms_aq.jms_object_message() returns int immutable return 4;
