//! What vendors call things, folded as `names::fold` does. Earlier names are preferred.

pub type Words = &'static [&'static str];

pub const ID: Words = &[
    "id",
    "recordid",
    "donotmodifyaccount",
    "donotmodifyopportunity",
    "opportunityid",
    "dealid",
    "accountid",
    "companyid",
];
pub const ACCOUNT: Words = &[
    "accountid",
    "account",
    "companyid",
    "associatedcompanyids",
    "associatedcompanyidsprimary",
    "customerid",
    "customer",
    "exhibitorid",
    "exhibitorno",
    "exhibitornumber",
    "exhid",
    "exhbid",
    "companynumber",
    "companyref",
    "accountref",
    "customerref",
    "accountcode",
    "accountnumber",
    "clientid",
    "organizationid",
    "orgid",
    "userid",
    "memberid",
    "subscriberid",
];
/// A header that ends in one of these can be a key even if its values are small numbers.
pub const KEY_ENDINGS: Words = &[
    "id",
    "ids",
    "no",
    "nr",
    "number",
    "code",
    "key",
    "ref",
    "account",
    "customer",
    "exhibitor",
    "exhibitors",
    "company",
];
/// Columns of company names, by which a list with no ids names its accounts.
pub const COMPANY_NAME: Words = &[
    "accountname",
    "companyname",
    "exhibitorname",
    "exhibitor",
    "exhibitingcompany",
    "exhname",
    "company",
    "customername",
    "organisationname",
    "organizationname",
    "organisation",
    "organization",
    "companyaccount",
    "potentialcustomer",
    "associatedcompany",
    "client",
    "firm",
];
pub const OF_ACTIVITIES: Words = &["activityid", "tasksubtype", "activitytype", "activitydate"];
pub const OF_CAMPAIGNS: Words = &[
    "campaign",
    "campaignid",
    "campaignname",
    "campaigntype",
    "budgetedcost",
    "actualcost",
    "expectedresponse",
    "numberofleads",
    "numberofresponses",
    "numbersent",
    "channel",
    "budget",
];
/// Columns that may say that a deal was won, and the words that say so.
pub const STAGE: Words =
    &["stagename", "dealstage", "stage", "propertydealstage", "status", "statecode", "dealstatus", "statusreason"];
pub const WON: Words = &["won", "closedwon"];
pub const WON_FLAG: Words = &["iswon", "won", "isclosedwon", "hsisclosedwon"];
/// How the status of a stand that was given up begins.
pub const CANCELLED: Words = &["cancel", "withdr", "void", "released"];
pub const OF_ACCOUNTS: Words = &[
    "donotmodifyaccount",
    "industry",
    "annualrevenue",
    "numberofemployees",
    "billingcity",
    "billingcountry",
    "accountsource",
    "website",
    "companydomainname",
];
pub const OF_OPPORTUNITIES: Words = &[
    "stagename",
    "dealstage",
    "stage",
    "propertydealstage",
    "dealpipelinestageid",
    "salesstage",
    "opportunityname",
    "dealname",
    "donotmodifyopportunity",
    "estrevenue",
];
pub const OF_FLOOR_PLANS: Words = &[
    "stand",
    "standno",
    "standnumber",
    "standid",
    "booth",
    "booths",
    "boothlabel",
    "boothnumber",
    "bootharea",
    "origbooth",
    "standarea",
];

pub const CREATED: Words = &[
    "createddate",
    "createdate",
    "createdat",
    "createdon",
    "created",
    "propertycreatedate",
    "dealdealcreated",
    "createdtime",
    "datecreated",
    "dateassigned",
    "assigneddate",
    "assignedat",
    "bookedat",
    "datebooked",
    "insertdat",
    "dateadded",
    "addedon",
    "openedon",
    "dateopened",
    "invoicedate",
    "orderdate",
    "orderedat",
    "purchasedat",
    "issuedat",
    "signupat",
    "signedupat",
    "signupdate",
];
/// `SystemModstamp` comes first because it also follows automated edits, and cannot be backdated.
pub const MODIFIED: Words = &[
    "systemmodstamp",
    "lastmodifieddate",
    "lastmodified",
    "propertyhslastmodifieddate",
    "modifiedon",
    "donotmodifymodifiedon",
    "modifieddate",
    "modifiedat",
    "modifiedtime",
    "modified",
    "updatedat",
    "updated",
    "changedon",
    "lastedited",
    "lastupdated",
    "updatedon",
];
/// The two ends of something that lasts, such as a subscription.
pub const STARTED: Words = &["startedat", "startedon", "started", "startdate", "startsat"];
pub const END: Words = &["enddate", "endsat", "endat", "endson"];
/// Dates that people edit or that describe a sync, which never date a write.
pub const NOT_WRITES: Words = &[
    "close", "closing", "due", "expected", "expir", "start", "end", "until", "birth", "fivetran", "dbt", "last",
    "next", "renewal",
];
pub const DELETED: Words = &["isdeleted", "deleted", "fivetrandeleted", "dbtisdeleted"];
pub const STATUS: Words = &["status", "bookingstatus", "standstatus", "boothstatus"];
pub const BOOKKEEPING: Words =
    &["createdbyid", "lastmodifiedbyid", "lastvieweddate", "lastreferenceddate", "donotmodifyrowchecksum"];

pub const LOG_FIELD: Words =
    &["field", "fieldname", "fieldevent", "changedfield", "fieldkey", "property", "propertyname", "attribute"];
pub const LOG_OLD: Words = &["oldvalue", "old", "previousvalue", "fromvalue", "before"];
pub const LOG_NEW: Words = &["newvalue", "new", "tovalue", "after", "value"];
pub const LOG_TIME: Words = &[
    "editdate",
    "timestamp",
    "changeddate",
    "changedate",
    "changedat",
    "changedon",
    "logtime",
    "createddate",
    "createdon",
    "createdat",
    "time",
    "at",
    "date",
    "lastmodified",
    "modifiedtime",
];
pub const LOG_AUTHOR: Words =
    &["editedby", "changedby", "createdbyid", "updatedbyuserid", "actoruserid", "source", "sourcetype"];
pub const VERSION_START: Words = &["dbtvalidfrom", "fivetranstart", "validfrom", "effectivefrom"];
pub const VERSION_END: Words =
    &["dbtvalidto", "fivetranend", "validto", "validuntil", "validthroughdate", "effectiveto"];
pub const SNAPSHOT_TIME: Words = &["dateday", "snapshotdate", "snapshotat", "asofdate", "asof", "ds", "dt"];

pub const EDITION: Words = &[
    "edition",
    "editionid",
    "editionname",
    "eventname",
    "event",
    "eventid",
    "showedition",
    "expoid",
    "showyear",
    "eventedition",
    "eventyear",
];
pub const SHOW: Words = &["show", "showname", "series", "brand"];
pub const CLOSE: Words = &[
    "close",
    "closedate",
    "showclose",
    "closes",
    "closeson",
    "closing",
    "closingdate",
    "enddate",
    "end",
    "ends",
    "lastday",
];
pub const RENEWAL_START: Words =
    &["rebookingopens", "renewalstart", "renewalopens", "rebookingstart", "renewalstartdate", "rebookingdate"];

pub const CHURNED: Words = &["churned", "churn", "ischurned", "ischurn", "churnflag", "lapsed", "didnotrenew"];
pub const RENEWED: Words = &["renewed", "isrenewed", "retained", "rebooked"];
pub const CUTOFF: Words = &["cutoff", "cutoffdate", "asof", "asofdate", "scoredate", "snapshotdate"];
/// The words of a name that says nothing but when a row is for.
pub const OF_CUTOFFS: Words = &[
    "date",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "period",
    "fiscal",
    "fy",
    "start",
    "end",
    "ds",
    "dt",
    "time",
    "timestamp",
    "reference",
    "ref",
    "reporting",
    "report",
    "index",
];
pub const DECIDED: Words = &["noticegiven", "decided", "decidedat", "decisiondate", "noticedate"];
pub const TREATED: Words = &["onrisklist", "treated", "treatment", "risklist", "intervention"];
pub const PREDICTED: Words =
    &["score", "prediction", "pred", "predicted", "probability", "proba", "prob", "risk", "churnprobability"];
pub const TARGET: Words = &["target", "label", "y", "outcome"];
