package pgaq.jms;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Gives a JDBC connection, which the caller closes. */
interface ConnectionSource {
    Connection open() throws SQLException;

    /** With no user, it logs in as the data source is set up to. */
    static ConnectionSource of(DataSource source, String user, String password) {
        return () -> user == null ? source.getConnection() : source.getConnection(user, password);
    }

    default Connection openWithAutoCommit() throws SQLException {
        Connection jdbc = open();
        try {
            jdbc.setAutoCommit(true);
            return jdbc;
        } catch (SQLException e) {
            Sql.closeQuietly(jdbc);
            throw e;
        }
    }
}
