package pgaq.jms;

import java.sql.SQLException;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.jdbc.core.JdbcTemplate;

/** A queue, and a table for the writes that should commit with its messages. */
abstract class SpringCase extends JmsCase {
    String queue;
    String table;

    @BeforeEach
    void createQueueAndTable() throws SQLException {
        queue = queue("max_attempts => 3").getQueueName();
        table = newName();
        sql("create table " + table + " (text text unique deferrable initially deferred)");
    }

    void write(DataSource source, String text) {
        new JdbcTemplate(source).update("insert into " + table + " values (?)", text);
    }

    String written() throws SQLException {
        return sql("select coalesce(string_agg(text, ' ' order by text), '') from " + table);
    }

    static String waiting(String queue) throws SQLException {
        return sql("select coalesce(string_agg(payload #>> '{}', ' ' order by id), '') from pgaq.messages(?) "
                + "where state <> 'dead'", queue);
    }

    /** The attempts and the first line of the error, of a message that has been set aside. */
    static String death(String queue, String text) throws SQLException {
        return sql("select attempts || ' ' || split_part(last_error, e'\\n', 1) from pgaq.dead_letters(?) "
                + "where payload #>> '{}' = ?", queue, text);
    }
}
