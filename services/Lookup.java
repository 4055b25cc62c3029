import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.GroupMappingServiceProvider;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Answers Weft's questions with the operator's Hadoop, until Weft hangs up. Standard input is a
 * socket, and src/auth/hadoop_lookup.h describes what goes over it.
 */
public final class Lookup {
  private static final int MAX_CAUSES = 5;

  private final Configuration conf = new Configuration();
  private GroupMappingServiceProvider mapping;

  private Lookup() {
    conf.addResource("hdfs-site.xml");
    conf.addResource("yarn-site.xml");
  }

  private Collection<String> password(String providers, String name) throws IOException {
    conf.set("hadoop.security.credential.provider.path", providers);
    char[] password = conf.getPasswordFromCredentialProviders(name);
    return password == null ? Collections.emptyList() : Collections.singleton(new String(password));
  }

  private GroupMappingServiceProvider mapping(String name) throws ClassNotFoundException {
    if (mapping == null) {
      Class<?> found = conf.getClassByName(name);
      mapping = (GroupMappingServiceProvider) ReflectionUtils.newInstance(found, conf);
    }
    return mapping;
  }

  private Collection<String> answer(String[] words) throws IOException, ClassNotFoundException {
    switch (words[0]) {
      case "password":
        return password(decode(words[1]), decode(words[2]));
      case "load":
        mapping(decode(words[1]));
        return Collections.emptyList();
      case "groups":
        return mapping(decode(words[1])).getGroups(decode(words[2]));
      default:
        throw new IllegalArgumentException("no such question: " + words[0]);
    }
  }

  private static String decode(String word) {
    return new String(Base64.getDecoder().decode(word), UTF_8);
  }

  private String reply(String question) {
    try {
      StringBuilder line = new StringBuilder("ok");
      for (String word : answer(question.split(" ", -1))) {
        line.append(' ').append(Base64.getEncoder().encodeToString(word.getBytes(UTF_8)));
      }
      return line.toString();
    } catch (Exception | LinkageError failure) {
      StringBuilder line = new StringBuilder("failed ").append(failure);
      Throwable cause = failure.getCause();
      for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
        line.append("; ").append(cause);
      }
      return line.toString().replace('\n', ' ');
    }
  }

  public static void main(String[] arguments) throws IOException {
    Lookup lookup = new Lookup();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    OutputStream out = new FileOutputStream(FileDescriptor.in);
    for (String question; (question = in.readLine()) != null; ) {
      out.write((lookup.reply(question) + "\n").getBytes(UTF_8));
    }
    System.exit(0); // a mapping may have started threads
  }
}
