package pgaq.jms;

import jakarta.jms.MessageFormatException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deserialises only the classes that the application has listed. */
final class AllowedClasses {
    /** They come up as superclasses, and as the arrays inside collections. None can be deserialised itself. */
    private static final List<String> HARMLESS =
            List.of("java.lang.Object", "java.lang.Number", "java.lang.Enum", "java.util.Map$Entry");
    /** A forged length must not exhaust the heap. A hash table is the sparsest array that an honest stream has. */
    private static final int SLOTS_PER_BYTE = 8;
    private static final int MAX_DEPTH = 500;

    // They are built from the constants above, and so must follow them.
    static final AllowedClasses NONE = new AllowedClasses(List.of());
    static final AllowedClasses ANY = new AllowedClasses(List.of("*"));

    private final ObjectInputFilter listed;

    /** Each pattern is as {@link ObjectInputFilter.Config#createFilter} takes it. */
    AllowedClasses(List<String> patterns) {
        listed = ObjectInputFilter.Config.createFilter(Stream.of(patterns, HARMLESS, List.of("!*"))
                .flatMap(List::stream).map(String::strip).collect(Collectors.joining(";")));
    }

    Serializable read(byte[] serialized) throws MessageFormatException {
        List<String> refused = new ArrayList<>();
        ObjectInputFilter filter = met -> {
            if (met.depth() > MAX_DEPTH || met.arrayLength() > (long) SLOTS_PER_BYTE * serialized.length) {
                return ObjectInputFilter.Status.REJECTED;
            }
            ObjectInputFilter.Status status = listed.checkInput(met);
            if (status == ObjectInputFilter.Status.REJECTED && met.serialClass() != null) {
                refused.add(met.serialClass().getTypeName());
            }
            return status;
        };
        try (ObjectInputStream input = new ApplicationInput(serialized)) {
            // The JVM's own filter, if it has one, still has its say.
            input.setObjectInputFilter(ObjectInputFilter.merge(filter, input.getObjectInputFilter()));
            return (Serializable) input.readObject();
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            throw refused.isEmpty() ? Errors.badFormat(e) : Errors.because(e, new MessageFormatException(
                    refused.get(0) + " may not be deserialised; list it in the factory's setAllowedClasses"));
        }
    }

    /** Finds the application's classes, also where a container has loaded the provider apart from them. */
    private static final class ApplicationInput extends ObjectInputStream {
        ApplicationInput(byte[] serialized) throws IOException {
            super(new ByteArrayInputStream(serialized));
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass described) throws IOException, ClassNotFoundException {
            try {
                return Class.forName(described.getName(), false, Thread.currentThread().getContextClassLoader());
            } catch (ClassNotFoundException e) {
                return super.resolveClass(described);
            }
        }
    }
}
