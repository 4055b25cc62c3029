import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** Writes a new delegation token of the ResourceManager, which this user renews, to each file. */
public class Tokens {
  public static void main(String[] files) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    Text user = new Text(UserGroupInformation.getCurrentUser().getShortUserName());
    Text service = ClientRMProxy.getRMDelegationTokenService(conf);
    try (YarnClient client = YarnClient.createYarnClient()) {
      client.init(conf);
      client.start();
      for (String file : files) {
        Credentials credentials = new Credentials();
        credentials.addToken(
            service, ConverterUtils.convertFromYarn(client.getRMDelegationToken(user), service));
        credentials.writeTokenStorageFile(new Path("file://" + file), conf);
      }
    }
  }
}
