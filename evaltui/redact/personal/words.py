"""Word lists that settle weak signs of a name. "I'm Maria" gives one away; "I'm Canadian" not."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names that are everyday words too. They count only where they are used as a name.
ALSO_WORDS = _words("""
    amber april art august autumn baker banks bell berry best bill bird bishop black bob bond brown
    burns bush butler carol carter case chance chase chip christian church clay cliff cook cross
    crystal daisy dawn day dean don drew faith field fields fisher ford fox frank gene gold grace
    grant gray green grey guy hall heather hill holly hope hunt hunter iris ivy jack jade jay joy
    june king lane lily little long love mark marks mason max may miles min moon nick page park pat
    pearl penny porter price ray read reed rice rich river rob robin rod rose ruby sandy sharp short
    small snow stone strong sue summer sun swift violet walker wall ward waters wells west white
    will wood woods young
""")

GIVEN = _words("""
    aaliyah aarav aaron abby abdi abdul abdullah abel abhishek abigail ada adaeze adam adebayo adele
    adeola adil aditi aditya adnan adrian adriana afua agata agnes agnieszka agustin ahmad ahmed
    aidan aiden aiko aileen aimee aisha ajay akash akira akua alan alana alba albert alberto
    alejandra alejandro aleksandr aleksandra alessandra alessandro alessia alex alexander alexandra
    alexei alexis alfie alfredo ali alice alicia alina alison alistair allison alma alvaro alyssa
    amal amalia aman amanda amara amber amelia amelie amin amina amir amira amit amrita amy ana
    anand ananya anastasia anders andre andrea andreas andrei andres andrew andrzej andy aneta
    angela angelica angelina angie angus anika anil anita anja anjali ankit ann anna anne annette
    annie annika anthea anthony antoine anton antonia antonio anuj anushka anya aoife april archie
    ariana ariel arif arjun armando arnaud arne arthur arturo arun arvind asha ashley ashok asif
    astrid audrey aurora austin ava axel ayaan ayesha ayse ayumi aziz babatunde barbara barry bart
    bartosz bea beata beatrice beatriz becky belinda bella ben benedict benjamin benoit bernadette
    bernard bernd beth bethany betty beverly bianca bilal bill billy birgit bjorn blake bob bobby
    bogdan bongani bonnie boris brad bradley brandon brenda brendan brent brett brian brianna
    bridget brigitte brittany bronwyn brooke bruce bruno bryan bryony caitlin caleb callum cameron
    camila camilla camille candice cara carina carl carla carlos carmen carol carolina caroline
    carolyn carrie carsten casey cassandra cassie catherine cathy cecilia cedric celia celine cesar
    chad chandra chantal charlene charles charlie charlotte chelsea chen cheryl chiara chidi chinedu
    chinonso chioma chloe chris christa christian christina christine christoph christophe
    christopher ciara cindy claire clara claudia claudio clive cody colin colleen connor conor
    constance corey cormac courtney craig cristina crystal curtis cynthia cyril daisy dale damian
    damien dan dana daniel daniela danielle danny dara daria darius darko darnell darren dave david
    davide dawid dawn dean debbie deborah debra declan deepa deepak deirdre delphine denis denise
    deniz dennis derek desmond devon diana diane diego dieter dimitri dinesh dirk divya dmitri
    dmitry dolores dominic dominik don donald donna dora doris dorothy doug douglas duncan dustin
    dwayne dylan ed eddie edgar edith eduardo edward edwin efua eileen eilidh ekaterina elaine
    eleanor elena eleni eli elias elif elijah elisa eliza elizabeth elke ella ellen ellie elodie
    elsa emanuel emeka emil emilia emily emma emmanuel emre enrique enzo eoin eric erica erik erika
    erin ernesto esra esteban esther ethan eugene eva evan evelyn ewa ewan fabian fabio faisal farah
    farhan farid fatima fatma federico felicia felipe felix femi fernanda fernando filip finn fiona
    florence florian folake frances francesca francesco francis francisco francois frank fraser fred
    freddie frederic freya gabriel gabriela gabriele gabrielle gail ganesh gareth gary gaurav gavin
    gemma geoff george gerald gerard gerhard gillian gina giovanni giulia giuseppe glenn gloria
    goran gordon grace graeme graham greg gregory greta guillaume guillermo gurpreet gustavo gwen
    gwendolyn hailey haley halima hamid hamish hamza hana hanna hannah hans harold harpreet harriet
    harry haruto harvey hasan hassan hayley hazel heather hector heidi helen helena helga henrik
    henry hilary hiro hiroshi holly hong howard hugh hugo hui hussein hyun ian ibrahim ida idris
    ifeoma igor ilya imani imogen imran ines inga ingrid ioana irene irina iris isaac isabel
    isabella isabelle isla ismail ivan ivana jacek jack jackie jacob jacqueline jacques jaime jake
    jakub jamal james jamie jamila jan jana jane janelle janet janice janine jared jaroslav jasmine
    jason jasper javier jay jayden jean jeanette jeff jeffrey jelena jen jenna jennifer jenny jens
    jeremy jerome jerry jess jesse jessica jia jiho jill jim jimena jimmy jin jing jo joachim joan
    joanna joanne joao joaquin jocelyn jodie joe joel johan johann johanna johannes john johnny
    jolanta jon jonas jonathan jonny jordan jorge jose josef joseph josephine josh joshua joyce juan
    judith judy julia julian juliana julie julien julio jun jurgen justin justine kai kaitlyn kamal
    kamala kamil kareem karen karim karin karina karl karolina karthik kasia katarina katarzyna kate
    katharina katherine kathleen kathryn kathy katie katja katrin katrina katy kavya kayla kazuki
    keiko keisha keith kelly kelsey ken kendra kenji kenneth kerry kevin khadija khalid kieran kim
    kimberly kiran kirsten kirsty klaus kofi konstantin krishna kristen kristin kristina kristy
    krzysztof kurt kwabena kwame kyle laila lakshmi lamar lance lara larry lars latoya laura lauren
    laurent lawrence layla lea leah leanne lee leila lena leo leon leonardo leslie leticia lewis li
    liam lily lin lina linda lindsay lindsey linh lionel lisa liu liz logan lola lorenzo lori lorna
    lorraine louis louise luca lucas lucia lucie lucy luigi luis luisa lukas lukasz luke luz lydia
    lynda lynn lynne maciej maddie madeleine madeline madison magdalena maggie mahesh mahmoud maja
    malcolm malgorzata malik mandy manish manoj manuel marc marcel marcelo marcin marco marcos
    marcus marek margaret margarita marguerite maria mariam mariana marianne marie marilyn marina
    mario marion marisa marissa mark marko markus marlene marta martha martin martina mary maryam
    mason mateo mateusz mathieu mathilde matilda matt matteo matthew matthias mattias maureen
    maurice mauricio max maxim maxime maya meera meg megan meghan mehmet mei melanie melinda melissa
    meredith mia michael michaela michal michel michelle miguel mikael mike mikhail mikko mila milan
    millie ming minh miranda miriam mitchell mohamed mohammad mohammed mohan moira molly monica
    monika monique morgan muhammad murat mustafa nadia nadine nam nancy naomi nasser natalia natalie
    natasha nathalie nathan naveen neeraj neha neil nelson ngozi nia niall niamh nicholas nick nicky
    nicola nicolas nicole nigel nikhil nikita nikki niklas nikolai nikos nils nina nisha nitin
    nkechi noah noor nora norman nuno obinna olaf oleg olga oliver olivia olumide oluwaseun omar
    omid orla oscar osman owen pablo paige paloma pam pamela paolo pascal pat patrice patricia
    patrick paul paula pauline pavel pawel pedro peggy penelope pete peter petra phil philip
    philippe phillip phoebe pia pierre pieter piotr pooja poppy pradeep prakash pranav prashant
    preeti priya priyanka rachael rachel radek rafael raghav rahul raj rajesh rajiv rakesh ralph
    ramesh ramon rana randy rania raquel rashid rashmi raul ravi ray raymond rebecca reece regina
    renata renee reza rhys ricardo riccardo richard rick riley rishi rita ritu rob robert roberta
    roberto robin rochelle rodney rodrigo roger rohan rohit roisin roland ron ronald rory rosa rose
    rosemary rosie ross roy ruben ruby rui rupert russell ruth ryan ryo sabina sabine sabrina sachin
    sadia saif sakshi sakura salim sally salma salvatore sam samantha sami samir samira samuel sana
    sandeep sandra sanjay sanne santiago sara sarah sasha satoshi saul scott sean sebastian selena
    selin serena sergei sergey sergio seth shah shalini shane shannon sharon shaun shauna shawn
    sheila shelley shilpa shirley shivani shreya shruti siddharth sigrid silvia simon simone simran
    sinead siobhan sipho sneha sofia sonia sonja sophia sophie soren spencer srinivas stacey stacy
    stanley stefan stefanie stefano stella steph stephane stephanie stephen steve steven stuart
    sudha sue sumit sunil sunita suraj suresh susan susanna susanne suzanne sven svetlana swati
    sydney sylvia takeshi tamara tammy tanvi tanya tara tariq tatiana tatyana taylor ted terence
    teresa terry tess thabo thandiwe theo theresa therese thiago thierry thomas tiago tiffany tim
    timothy tina tobias toby todd tom tomas tomasz tommy tomoko toni tony torsten tracey tracy
    travis trent trevor tristan troy tunde tyler ulrich uma ursula usman uwe valentina valeria
    valerie vanessa varun venkatesh vera veronica veronika vicki vicky victor victoria vijay vikram
    viktor vinay vincent vinod virginia vishal vivek vivian vladimir walter wanda warren wayne wei
    wen wendy wesley whitney will william wojciech wolfgang xavier xiao xin yan yang yara yasmin
    yasmine yi ying yolanda yosef youssef yuan yuki yulia yuna yuri yusuf yves yvonne zach zachary
    zahra zainab zara zeynep zhang zoe zofia zoltan
""")

# What follows "Hi" or "my name is", or starts a sentence, without being a name.
NOT_NAMES = _words("""
    a about above absolutely account accounts actually add address admin administrator advance after
    again agent ai alexa all almost already also although always am amazon american an and android
    angry anonymous another answer any anybody anyone anything anyway app apple applicant arab are
    around as asap ask assistant at australian available aware away back bad bank bard be because
    been before beginner being below big billing bin blank bluetooth boss bot both brazilian british
    bro buddy business but buy buyer by bye cafe call called came can can't canadian cancel
    candidate cannot card care center centre change chat chatbot chatgpt check cheers child chinese
    christmas class claude click client club co colleague colleagues come community company contact
    copilot corp correct could couldn't currently customer customers dad damen dear december
    delivery department desk developer diary did didn't different director do doctor does doesn't
    doing don't done down dude due dutch e each earth easter editor either email emails empty en end
    engineer english enquiries error estoy et even ever every everybody everyone everything example
    excellent experience explain family fan fans february feedback few fine first folks for frau
    french friday friend friends from fwd gemini gentlemen german get give glad gmbh go god going
    good google got gpt great greek greetings group guest guests guys had happy has hasn't have
    haven't having he he's hello help helpdesk her here here's herr herren hers hey hi him hiring
    his home hotel how how's however hr human i i'd i'll i'm i've ich id if ik important in inc
    incorrect indian info information inquiry instead into invalid ipad iphone irish is isn't issue
    it it's italian item items its january japanese je jewish july just keep kind kindly kitty know
    ladies last late let let's level like list llama llc login look lost lot lots ltd ma'am madam
    madame mail make man management manager many march marketing mate maybe me member members
    mexican microsoft might mine miss missing model mom monday monsieur more most mr mrs ms much mum
    muslim must mx my n/a name names necesito need neighbor neighbour neither never new newbie next
    nice no nobody none noob nor noreply not note nothing november now null number nurse october of
    off office often oh ok okay old on once one online only openai or order orders other others our
    out over owner paid parent parents part partner password patient pay payment paypal people per
    perfect person phone platinum please pls plus policy premium pretty prime privacy private pro
    probably problem product professor programmer ps put question questions quick quiero quite re
    reader readers ready real really recipient ref refund regarding regards representative request
    required resident restaurant return returns review right robot sad said sales same saturday say
    says security see seems seller send sender sent september service services settings she shipping
    shop should shouldn't show shows sick sie sign silver simply since sincerely sir siri sirs so
    some somebody someone something soon sorry spanish spelt staff standard start still store
    stranger string stuck student students subject subscriber such sunday support sure swiss system
    take teacher team tech tell tengo terrible test than thank thanks that that's the their them
    then there there's these they thing this those though through thursday ticket tier to today
    todos together tomorrow too total tous tracking traveler traveller true try tuesday two type
    unable unacceptable und undefined under unfortunately unknown unsure until up update upset
    urgent us use user username users valued vegan vegetarian very via vip visa visitor vs want warm
    warranty was wasn't we we're we've website wednesday welcome well went were what what's when
    where where's which while who whom whose why wifi windows wishes with without won't work world
    worst would write written wrong xx xxx y y'all yeah yes yesterday yet you you're your yours
    zusammen и я
""")

ALSO_PLACES = _words("""
    aurora austin carolina chad charlotte chelsea devon florence jordan madison milan nelson regina
    santiago sofia sydney valentina victoria virginia
""")
PARTICLES = _words("al bin bint da das de del della den der di dos du el ibn la le ten ter van von")
TITLES = _words("dr frau herr m miss mme mr mrs ms mx prof professor sir sr sra señor señora")
