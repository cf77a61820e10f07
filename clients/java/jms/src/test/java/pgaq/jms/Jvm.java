package pgaq.jms;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** For the tests that need a process to kill. */
final class Jvm {
    private Jvm() {
    }

    /** The command that runs a class of the tests. */
    static List<String> command(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }
}
