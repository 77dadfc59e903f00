import java.io.BufferedReader;
import java.io.FileReader;
import weka.attributeSelection.InfoGainAttributeEval;
import weka.core.Instances;

/** Prints Weka's information gain of every attribute in full, where its own output has three decimals. */
public class InfoGain {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new BufferedReader(new FileReader(arguments[0])));
        data.setClassIndex(data.numAttributes() - 1);
        InfoGainAttributeEval evaluator = new InfoGainAttributeEval();
        evaluator.buildEvaluator(data);
        for (int attribute = 0; attribute < data.classIndex(); attribute++) {
            System.out.println(evaluator.evaluateAttribute(attribute));
        }
    }
}
